import { z } from "zod";
import type { Project } from "../../../domain/project.ts";
import { node } from "./node.ts";
import { servedAt } from "./preview.ts";
import { python } from "./python.ts";
import { type DetectStack, firstOf, readJson, type Stack, type TopFolder } from "./stack.ts";

export interface Proposal extends Pick<Project, "setup" | "check" | "preview"> {
  /** Those that it follows from. */
  files: string[];
  /** What its commands need on PATH. */
  programs: string[];
}

const go: DetectStack = async (top) =>
  firstOf(top, "go.mod")
    ? { file: "go.mod", programs: ["go"], setup: "go mod download", checks: ["go test ./..."] }
    : undefined;

const rust: DetectStack = async (top) => {
  if (!firstOf(top, "Cargo.toml")) return undefined;
  const lockFile = firstOf(top, "Cargo.lock");
  const isWorkspace = /^\[workspace\]/m.test(await top.read("Cargo.toml"));
  return {
    file: lockFile ?? "Cargo.toml",
    programs: ["cargo"],
    setup: lockFile ? "cargo fetch --locked" : "cargo fetch",
    checks: [isWorkspace ? "cargo test --workspace" : "cargo test"],
  };
};

/** Maven and Gradle fetch what they need as they go, so they have no set-up. */
const java: DetectStack = async (top) => {
  const stackOf = (file: string, program: string, wrapper: string, task: string): Stack =>
    firstOf(top, wrapper)
      ? { file, programs: ["java"], checks: [`./${wrapper} ${task}`] }
      : { file, programs: [program], checks: [`${program} ${task}`] };
  if (firstOf(top, "pom.xml")) return stackOf("pom.xml", "mvn", "mvnw", "-B test");
  const file = firstOf(top, "build.gradle.kts", "build.gradle", "settings.gradle.kts", "settings.gradle");
  return file ? stackOf(file, "gradle", "gradlew", "--no-daemon test") : undefined;
};

const composerWithTests = z.object({ scripts: z.object({ test: z.union([z.string(), z.array(z.string())]) }) });

const php: DetectStack = async (top) => {
  if (!firstOf(top, "composer.json")) return undefined;
  const hasScript = composerWithTests.safeParse(await readJson(top, "composer.json")).success;
  const phpunit = firstOf(top, "phpunit.xml", "phpunit.xml.dist") ? ["vendor/bin/phpunit"] : [];
  const checks = hasScript ? ["composer test"] : phpunit;
  return { file: "composer.json", programs: ["composer"], setup: "composer install", checks };
};

const ruby: DetectStack = async (top) => {
  if (!firstOf(top, "Gemfile")) return undefined;
  const rake = /TestTask|task :test\b/.test(await top.read("Rakefile")) ? ["bundle exec rake test"] : [];
  const checks = firstOf(top, ".rspec") ? ["bundle exec rspec"] : rake;
  const isRails = /^\s{0,8}gem ["']rails["']/m.test(await top.read("Gemfile")) && firstOf(top, "config.ru");
  const preview = isRails ? servedAt("bin/rails server", 3000) : undefined;
  return { file: "Gemfile", programs: ["bundle"], setup: "bundle install", checks, preview };
};

const make: DetectStack = async (top) => {
  const file = firstOf(top, "GNUmakefile", "makefile", "Makefile");
  if (!file) return undefined;
  const rules = (await top.read(file)).matchAll(/^(\w[\w ./-]*):(?!:?=)/gm);
  const targets = new Set([...rules].flatMap(([, names = ""]) => names.split(" ")));
  const target = ["test", "tests", "check"].find((name) => targets.has(name));
  return target ? { file, programs: ["make"], checks: [`make ${target}`] } : undefined;
};

/** The commands that a repository's own files suggest. A Makefile gives the check only where no language does. */
export async function propose(top: TopFolder): Promise<Proposal | undefined> {
  const found = await Promise.all([node, python, go, rust, java, php, ruby].map((detect) => detect(top)));
  const languages = found.filter((stack) => stack !== undefined);
  // Beside a language with checks, one without is usually there for the docs or a formatter.
  const checked = languages.filter(({ checks }) => checks.length > 0);
  const stacks = checked.length > 0 ? checked : [...languages, await make(top)].filter((stack) => stack !== undefined);
  if (stacks.length === 0) return undefined;
  return {
    files: stacks.map(({ file }) => file),
    programs: stacks.flatMap(({ programs }) => programs),
    setup: stacks.flatMap(({ setup }) => setup ?? []).join(" && ") || undefined,
    check: stacks.flatMap(({ checks }) => checks).join(" && ") || undefined,
    preview: stacks.find(({ preview }) => preview)?.preview,
  };
}
