// Takes real repositories from /project add to a merged commit, as an ordinary user.
// Usage: npm run test:repos [npm pnpm python go rust lfs]
// BOBBIN_SHOW_THREAD=1 prints each thread.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { installAgent, installNode, installToolchains } from "../support/programs.mjs";

const NOBODY = 65534;
const CERTIFICATES = ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR"];
const LOOPBACK_ONLY = ["bwrap", "--unshare-net", "--dev-bind", "/", "/", "--die-with-parent"];

const root = join(import.meta.dirname, "../..");
const chosen = process.argv.slice(2);
const isRoot = process.getuid() === 0;
const PATH = [installNode(), ...installToolchains(), "/usr/bin", "/bin"].join(":");
const agentPath = installAgent("claude");

const scratch = mkdtempSync(join(tmpdir(), "bobbin-repos-"));
if (isRoot) chownSync(scratch, NOBODY, NOBODY);
const env = {
  ...Object.fromEntries(CERTIFICATES.map((name) => [name, process.env[name]])),
  PATH,
  HOME: scratch,
  TMPDIR: scratch,
  LANG: "C.UTF-8",
  NO_COLOR: process.env.NO_COLOR,
  BOBBIN_REGISTRY: execFileSync("npm", ["config", "get", "registry", "--loglevel=error"], { encoding: "utf8" }).trim(),
  BOBBIN_RECORDING: join(scratch, "registry"),
  BOBBIN_AGENT_PATH: agentPath,
  BOBBIN_SHOW_THREAD: process.env.BOBBIN_SHOW_THREAD,
};

/** The checkout may lie in a folder that only root can enter, so the user gets it at another place. */
function asOrdinaryUser(command) {
  if (!isRoot) return command;
  const view = join(scratch, "bobbin");
  mkdirSync(view, { recursive: true });
  const drop = ["setpriv", `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups"];
  return ["unshare", "--mount", "sh", "-c", 'mount --bind . "$0" && cd "$0" && exec "$@"', view, ...drop, ...command];
}

async function passes(...command) {
  const [program, ...args] = asOrdinaryUser(command);
  const [code] = await once(spawn(program, args, { cwd: root, env, stdio: "inherit" }), "exit");
  return code === 0;
}

/** The config is loaded in place, since the user cannot write to the checkout. */
const vitest = (...args) => [
  ...["node", "node_modules/vitest/vitest.mjs", "run", "--config", "test/repos/vitest.config.ts"],
  ...["--configLoader", "native", ...args],
];

async function online() {
  const names = chosen.filter((name) => name !== "pnpm");
  if (chosen.length > 0 && names.length === 0) return true;
  return passes(...vitest(".online.ts", "-t", `^(${names.join("|")})`));
}

async function offline() {
  if (chosen.length > 0 && !chosen.includes("pnpm")) return true;
  return (await passes("node", "test/repos/record.ts")) && passes(...LOOPBACK_ONLY, ...vitest(".offline.ts"));
}

const results = await Promise.all([online(), offline()]);
rmSync(scratch, { recursive: true, force: true });
process.exit(results.every(Boolean) ? 0 : 1);
