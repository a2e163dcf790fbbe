export const FAULTY_LINE = "  return Array.from({ length: people }, () => share);";
export const MENDED_LINE = "  return Array.from({ length: people }, (_, i) => share + (i < cents % people ? 1 : 0));";

export const CHECK = "node test.js";
export const BUG_REPORT = "Three of us split $10.00 and each paid $3.33. Where did the last cent go?";

/** The project, and the agents' workspace: small enough to read at a glance, with one bug to find. */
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
  "test.js": `import { split } from "./split.js";

for (const [cents, people] of [[900, 3], [500, 1], [1000, 3]]) {
  const paid = split(cents, people).reduce((sum, share) => sum + share);
  console.log(\`\${paid === cents ? "ok  " : "FAIL"} \${cents} / \${people} adds up to \${paid}\`);
  if (paid !== cents) process.exitCode = 1;
}
`,
};
