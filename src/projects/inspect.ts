import type { Settings } from "../config/settings.ts";
import type { Project } from "../domain/project.ts";
import { Git } from "../workspace/git/git.ts";
import type { Inspection } from "./contract.ts";
import { checkoutOf, fetchBase } from "./repository.ts";

/** The first that the base has counts. */
const PROPOSALS = [
  { lockFile: "pnpm-lock.yaml", setup: "pnpm install --frozen-lockfile", check: "pnpm test" },
  { lockFile: "yarn.lock", setup: "yarn install --frozen-lockfile", check: "yarn test" },
  { lockFile: "bun.lock", setup: "bun install --frozen-lockfile", check: "bun run test" },
  { lockFile: "package-lock.json", setup: "npm ci", check: "npm test" },
  { lockFile: "uv.lock", setup: "uv sync --locked", check: "uv run pytest" },
  { lockFile: "poetry.lock", setup: "poetry install", check: "poetry run pytest" },
  { lockFile: "Cargo.lock", setup: "cargo fetch --locked", check: "cargo test" },
  { lockFile: "go.sum", setup: "go mod download", check: "go test ./..." },
  { lockFile: "composer.lock", setup: "composer install", check: "composer test" },
];

export async function inspectProject(host: { settings: Settings }, project: Project): Promise<Inspection> {
  const { branch, commit } = await fetchBase(host, project);
  const git = await Git.open(host.settings, await checkoutOf(host, project));
  const names = (await git.run(["ls-tree", "--name-only", commit])).split("\n");
  return { branch, ...PROPOSALS.find(({ lockFile }) => names.includes(lockFile)) };
}
