// Installs the real programs that `test:agents` and `test:repos` use, once, into a folder that any user can read.
// BOBBIN_PROGRAMS_DIR moves the folder. Run as a program, this installs them all and prints the folder of Node 24.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

export const PROGRAMS = resolve(
  process.env.BOBBIN_PROGRAMS_DIR ?? join(tmpdir(), `bobbin-programs-${process.getuid()}`),
);
export const AGENTS = JSON.parse(readFileSync(new URL("../agents/versions.json", import.meta.url), "utf8"));

/** Gives the folder. The stamp is written last, so an install that was cut short or is outdated starts again. */
function installOnce(name, packages, install) {
  const [folder, stamp] = [join(PROGRAMS, name), join(PROGRAMS, `${name}.installed`)];
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === packages.join(" ")) return folder;
  console.error(`Installing ${packages.join(", ")} into ${folder}`);
  for (const path of [stamp, folder]) rmSync(path, { recursive: true, force: true });
  mkdirSync(PROGRAMS, { recursive: true });
  install(folder);
  writeFileSync(stamp, packages.join(" "));
  return folder;
}

const run = (program, args, env) => execFileSync(program, args, { env, stdio: ["ignore", "ignore", "inherit"] });

function fromConda(name, ...packages) {
  const install = (folder) => run("micromamba", ["create", "-y", "-q", "-p", folder, "-c", "conda-forge", ...packages]);
  return join(installOnce(name, packages, install), "bin");
}

function fromNpm(name, spec) {
  const env = { ...process.env, PATH: `${installNode()}:${process.env.PATH}` };
  const flags = ["--save-exact", "--no-audit", "--no-fund", "--loglevel=error"];
  const install = (folder) => run("npm", ["install", "--prefix", folder, ...flags, spec], env);
  return join(installOnce(name, [spec], install), "node_modules/.bin");
}

// Each of these gives what to put on PATH.

/** The agents need a newer Node than Bobbin does. */
export const installNode = () => fromConda("node", "nodejs=24");
export const installAgent = (id) => fromNpm(id, AGENTS[id]);
export const installToolchains = () => [
  fromNpm("pnpm", "pnpm@12.31.0"),
  fromConda("toolchains", "go-nocgo=1.26", "rust=1.96", "uv=0.12", "pytest=9"),
];

if (process.argv[1] === import.meta.filename) {
  for (const id of Object.keys(AGENTS)) installAgent(id);
  installToolchains();
  console.log(installNode());
}
