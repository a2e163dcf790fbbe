import { z } from "zod";
import { nodePreview } from "./preview.ts";
import { type DetectStack, firstOf, readJson } from "./stack.ts";

/** `unlocked` writes no lock file, which would become part of every change. */
const MANAGERS = {
  pnpm: { lockFiles: ["pnpm-lock.yaml"], locked: "install --frozen-lockfile", unlocked: "install --no-lockfile" },
  yarn: { lockFiles: ["yarn.lock"], locked: "install --frozen-lockfile", unlocked: "install --no-lockfile" },
  bun: { lockFiles: ["bun.lock", "bun.lockb"], locked: "install --frozen-lockfile", unlocked: "install --no-save" },
  npm: { lockFiles: ["package-lock.json", "npm-shrinkwrap.json"], locked: "ci", unlocked: "install --no-package-lock" },
};
const MODERN_YARN = { locked: "install --immutable", unlocked: "install --no-immutable" };
type Manager = keyof typeof MANAGERS;
const MANAGER_NAMES = Object.keys(MANAGERS) as Manager[];

/** For types, lint and tests. Of each, the first that exists counts. */
const SCRIPTS = [
  ["typecheck", "type-check", "check-types", "check:types", "types:check", "test:types", "lint:types", "tsc"],
  ["lint:check", "lint"],
  ["test", "test:unit"],
];
/** What `npm init` writes, and what would never end. */
const NO_CHECK = /no test specified|--watch(All)?(?![=\w])/;

const manifest = z
  .object({
    packageManager: z.string().catch(""),
    scripts: z.record(z.string(), z.string().catch("")).catch({}),
  })
  .catch({ packageManager: "", scripts: {} });

export const node: DetectStack = async (top) => {
  if (!firstOf(top, "package.json")) return undefined;
  const { packageManager, scripts } = manifest.parse(await readJson(top, "package.json"));
  const [declared, version = ""] = packageManager.trim().split("@");
  const lockFileOf = (name: Manager): string | undefined => firstOf(top, ...MANAGERS[name].lockFiles);
  const manager =
    MANAGER_NAMES.find((name) => name === declared) ??
    MANAGER_NAMES.find(lockFileOf) ??
    (firstOf(top, "pnpm-workspace.yaml") ? "pnpm" : "npm");
  const isModernYarn = manager === "yarn" && (Number.parseInt(version, 10) > 1 || firstOf(top, ".yarnrc.yml"));
  const { locked, unlocked } = isModernYarn ? MODERN_YARN : MANAGERS[manager];
  const lockFile = lockFileOf(manager);
  // `bun test` is Bun's own runner, and not the script.
  const commandOf = (script: string): string =>
    script === "test" && manager !== "bun" ? `${manager} test` : `${manager} run ${script}`;
  return {
    file: lockFile ?? "package.json",
    programs: [manager],
    setup: `${manager} ${lockFile ? locked : unlocked}`,
    checks: checkScriptsOf(scripts).map(commandOf),
    preview: await nodePreview(top, manager),
  };
};

/** Without those that another of them runs anyway. */
function checkScriptsOf(scripts: Record<string, string>): string[] {
  const isUsable = (name: string): boolean => Boolean(scripts[name]?.trim()) && !NO_CHECK.test(scripts[name] ?? "");
  const chosen = SCRIPTS.flatMap((names) => names.find(isUsable) ?? []);
  const runs = (caller: string, name: string): boolean =>
    new RegExp(`\\b(npm|pnpm|yarn|bun) (run )?${name} *($|&&)`).test(
      `${scripts[`pre${caller}`] ?? ""} && ${scripts[caller]}`,
    );
  return chosen.filter((name) => !chosen.some((other) => other !== name && runs(other, name)));
}
