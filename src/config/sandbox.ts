import { z } from "zod";
import { integer, text, word } from "./values.ts";

/** In `sandbox.network`, it stands for the common package registries. */
export const REGISTRIES = "registries";

const REGISTRY_HOSTS = [
  ...["registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com", "jsr.io", "npm.jsr.io"],
  ...["pypi.org", "files.pythonhosted.org", "crates.io", "index.crates.io", "static.crates.io"],
  ...["proxy.golang.org", "sum.golang.org", "rubygems.org", "index.rubygems.org", "api.nuget.org"],
  ...["repo.maven.apache.org", "repo1.maven.org", "plugins.gradle.org", "plugins-artifacts.gradle.org"],
  ...["repo.packagist.org", "repo.hex.pm", "pub.dev"],
];

/** `ownRegistries` are those that the operator's package managers are set to. */
export function expandRegistries(entries: string[], ownRegistries: string[] = []): string[] {
  return entries.flatMap((entry) => (entry === REGISTRIES ? [...REGISTRY_HOSTS, ...ownRegistries] : entry));
}

const HOST = /^(localhost|(\*\.)?[a-z0-9_-]+(\.[a-z0-9_-]+)+|\[[0-9a-f:]+\])(:[1-9]\d{0,4})?$/;
export const LOOPBACK_HOST = /^(localhost|127(?:\.\d+){3}|\[::1\])(?::(\d+))?$/;

const host = text
  .toLowerCase()
  .refine(
    (entry) => entry === REGISTRIES || (HOST.test(entry) && URL.canParse(`http://${entry.replace("*", "a")}`)),
    `must be a host with no https:// and no path, such as "example.com", "*.example.com" or "localhost:5432", or the word "${REGISTRIES}"`,
  )
  .refine(
    (entry) => !LOOPBACK_HOST.test(entry) || /:\d+$/.test(entry),
    'names this machine, so it needs a port, such as "localhost:5432"',
  );

export const hostList = z.array(host, { error: `must be a list of hosts, such as ["${REGISTRIES}", "example.com"]` });

export const pathList = z.array(
  text.refine((path) => !/[*\0]/.test(path), "must name one file or folder: patterns with * are not supported"),
  { error: 'must be a list of paths, such as ["~/notes"]' },
);

const limits = z.strictObject({
  memoryMb: integer(1, 100_000_000)
    .optional()
    .describe("The memory of a session's processes together. By default, three quarters of the machine's."),
  processes: integer(1, 1_000_000)
    .optional()
    .describe("How many it may run at once. By default, 128 for each core, and at least 1024."),
  diskMb: integer(1, 1_000_000_000)
    .optional()
    .describe("The size of its worktree, HOME and temporary files. By default, half of the disk."),
});

export type Limits = z.output<typeof limits>;

export const sandbox = z.strictObject({
  mode: word(["off", "non-main", "all"])
    .default("off")
    .describe("Whose commands run in the sandbox. non-main is every session but the owner's DM."),
  write: pathList.default([]).describe("More paths that a confined session may write."),
  read: pathList.default([]).describe("More paths that it may read."),
  hide: pathList.default([]).describe("Paths that it cannot read, even inside its workspace or an installation."),
  network: hostList
    .default([])
    .describe("The hosts that it may reach. registries: the common package registries, and yours."),
  limits: limits.default({}).describe("What one session may use, confined or not."),
});

export type SandboxConfig = z.output<typeof sandbox>;
