/** Both of the sample's bugs show on it. Its type is large, as a card shows the page small. */
export const SAMPLE_PAGE = `<!doctype html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>tally</title>
<style>
  body { margin: 36px 28px; font: 44px system-ui, sans-serif; color: #1f2937; background: #fffdf7 }
  h1 { margin: 0 0 40px; font-size: 56px }
  p { display: flex; justify-content: space-between; margin: 32px 0 }
  #total { justify-content: center; padding: 36px 0; border-radius: 20px; color: white; background: #15803d }
  #total.short { background: #b91c1c }
  #tip { font-size: 28px; color: #6b7280 }
</style>
<h1>Lunch<br>$10.00</h1>
<div id="shares"></div>
<p id="total"></p>
<p id="tip"></p>
<script type="module">
  import { price } from "./price.js";
  import { split } from "./split.js";

  const names = ["Ada", "Ben", "Cy"];
  const paid = split(1000, names.length);
  const missing = 1000 - paid.reduce((sum, share) => sum + share);
  shares.innerHTML = names.map((name, i) => \`<p>\${name} <b>\${price(paid[i])}</b></p>\`).join("");
  total.textContent = missing ? \`Off by \${Math.abs(missing)}¢\` : "Settled";
  total.className = missing ? "short" : "";
  tip.textContent = \`Tip, in cash: \${price(305)}\`;
</script>
`;

export const SAMPLE_SERVER = `import { readFileSync } from "node:fs";
import { createServer } from "node:http";

const files = { "/": "index.html", "/split.js": "split.js", "/price.js": "price.js" };

createServer(({ url }, response) => {
  if (!files[url]) return response.writeHead(404).end();
  response.writeHead(200, { "content-type": url === "/" ? "text/html" : "text/javascript" });
  response.end(readFileSync(files[url]));
}).listen(process.argv[2] ?? 8080, "127.0.0.1");
`;
