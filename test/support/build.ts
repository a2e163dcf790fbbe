import { execFileSync } from "node:child_process";

/** Some tests run the built bot as a process of its own. Types are `npm run typecheck`'s business. */
export default function build() {
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "--noCheck"], { stdio: "inherit" });
}
