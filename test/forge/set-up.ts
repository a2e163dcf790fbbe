import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, renameSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startGiteaServer } from "./gitea-server.ts";

const GITEA = "1.25.5";
const SPEC = "24.0.0";
/** Not in node_modules, where the user that Gitea runs as may have no way in. */
const SCRATCH = process.env.BOBBIN_FORGE_DIR ?? join(tmpdir(), `bobbin-forge-${process.getuid()}`);

const run = (program, ...args) => execFileSync(program, args, { cwd: SCRATCH, stdio: ["ignore", "ignore", "inherit"] });

function installGitea() {
  const prefix = join(SCRATCH, `gitea-${GITEA}`);
  const program = join(prefix, "bin", "gitea");
  if (!existsSync(program))
    run("micromamba", "create", "-y", "-q", "-p", prefix, "-c", "conda-forge", `gitea=${GITEA}`);
  return program;
}

/** The whole package takes 400 MB, so it is no dependency: one file is taken out of it. */
function fetchSpec() {
  const file = join(SCRATCH, `github-${SPEC}.json`);
  if (existsSync(file)) return file;
  const inside = "package/generated/api.github.com.json";
  run("npm", "pack", "--silent", `@octokit/openapi@${SPEC}`);
  run("tar", "-xzf", `octokit-openapi-${SPEC}.tgz`, inside);
  renameSync(join(SCRATCH, inside), file);
  return file;
}

export default async function setUp({ provide }) {
  mkdirSync(SCRATCH, { recursive: true });
  provide("githubSpec", fetchSpec());
  const { close, ...gitea } = await startGiteaServer(installGitea());
  provide("gitea", gitea);
  return close;
}
