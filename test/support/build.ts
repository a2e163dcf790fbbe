import { execFileSync } from "node:child_process";

/** Some tests run the built bot as a process of its own. */
export default function build() {
  execFileSync(process.execPath, ["scripts/build.mjs"], { stdio: "inherit" });
}
