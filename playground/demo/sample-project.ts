export const FAULTY_LINE = "  return Array.from({ length: people }, () => share);";
export const MENDED_LINE = "  return Array.from({ length: people }, (_, i) => share + (i < cents % people ? 1 : 0));";

/** The race's own bug, which no test covers: 305 cents show as $3.5. */
export const FAULTY_PRICE = '  return "$" + Math.floor(cents / 100) + "." + (cents % 100);';
export const MENDED_PRICE = '  return "$" + (cents / 100).toFixed(2);';
export const PRICE_CASE = ', [1250, "$12.50"]';

export const CHECK = "node test.js";
export const BUG_REPORT = "Three of us split $10.00 and each paid $3.33. Where did the last cent go?";

/** The project, and the agents' workspace: small enough to read at a glance, with two bugs to find. */
export const SAMPLE_PROJECT: Record<string, string> = {
  "package.json": `{ "name": "tally", "type": "module", "scripts": { "test": "node test.js" } }\n`,
  "README.md": `# tally

Splits a bill between friends, in whole cents. Test it with \`node test.js\`.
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
  "test.js": `import { price } from "./price.js";
import { split } from "./split.js";

for (const [cents, people] of [[900, 3], [500, 1], [1000, 3]]) {
  const paid = split(cents, people).reduce((sum, share) => sum + share);
  console.log(\`\${paid === cents ? "ok  " : "FAIL"} \${cents} / \${people} adds up to \${paid}\`);
  if (paid !== cents) process.exitCode = 1;
}

for (const [cents, shown] of [[333, "$3.33"]${PRICE_CASE}]) {
  console.log(\`\${price(cents) === shown ? "ok  " : "FAIL"} \${cents} shows as \${price(cents)}\`);
  if (price(cents) !== shown) process.exitCode = 1;
}
`,
};
