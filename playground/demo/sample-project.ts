import { SAMPLE_PAGE, SAMPLE_SERVER } from "./sample-page.ts";

export const FAULTY_LINE = "  return Array.from({ length: people }, () => share);";
export const MENDED_LINE = "  return Array.from({ length: people }, (_, i) => share + (i < cents % people ? 1 : 0));";
export const SPLIT_CASE = '  ["900 / 3", split(900, 3), [300, 300, 300]],\n';

/** The race's own bug: 305 cents show as $3.5. */
export const FAULTY_PRICE = '  return "$" + Math.floor(cents / 100) + "." + (cents % 100);';
export const MENDED_PRICE = '  return "$" + (cents / 100).toFixed(2);';
export const PRICE_CASE = '  ["1250", price(1250), "$12.50"],\n';

export const CHECK = "node test.js";
export const BUG_REPORT = "Three of us split $10.00 and each paid $3.33. Where did the last cent go?";

/** A file for the sample's `test/`. */
export const testOf = (name: "split" | "price", cases: string): string =>
  `import { ${name} } from "../${name}.js";\n\nexport default [\n${cases}];\n`;

/** The project, and the agents' workspace: small enough to read at a glance, with two bugs that no test covers. */
export const SAMPLE_PROJECT: Record<string, string> = {
  "package.json": `{ "name": "tally", "type": "module", "scripts": { "test": "node test.js" } }\n`,
  "README.md": `# tally

Splits a bill between friends, in whole cents. Test it with \`node test.js\`, and see it with \`node serve.js\`.
`,
  "split.js": `export function split(cents, people) {
  const share = Math.floor(cents / people);
${FAULTY_LINE}
}
`,
  "price.js": `export function price(cents) {
${FAULTY_PRICE}
}
`,
  "index.html": SAMPLE_PAGE,
  "serve.js": SAMPLE_SERVER,
  "test.js": `import { readdirSync } from "node:fs";

for (const file of readdirSync("test").sort()) {
  const { default: cases } = await import(\`./test/\${file}\`);
  for (const [name, got, wanted] of cases) {
    const isRight = String(got) === String(wanted);
    console.log(\`\${isRight ? "ok  " : "FAIL"} \${name} gives \${got}\`);
    if (!isRight) process.exitCode = 1;
  }
}
`,
  "test/split.js": testOf("split", SPLIT_CASE),
  "test/price.js": testOf("price", `  ["333", price(333), "$3.33"],\n${PRICE_CASE}`),
};
