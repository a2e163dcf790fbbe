/** Serves `/NAME` from `NAME.html`, on the port that it is given. */
const SERVER = `const { existsSync, readFileSync } = require("node:fs");
require("node:http").createServer(({ url }, response) => {
  const file = (url.slice(1) || "index") + ".html";
  response.writeHead(existsSync(file) ? 200 : 404, { "content-type": "text/html" });
  response.end(existsSync(file) ? readFileSync(file) : "Not found");
}).listen(process.argv[2], "127.0.0.1");
`;

const SPINNER = `<style>@keyframes spin { to { rotate: 360deg } }</style><h1 style="animation: spin 1s infinite">Shop</h1>`;

export const SITE = { "serve.cjs": SERVER, "index.html": SPINNER, "cart.html": "<h1>Cart</h1><p>Total: 3</p>" };

export const PREVIEW = { run: "node serve.cjs 5173", url: "localhost:5173", pages: ["/", "cart"] };
