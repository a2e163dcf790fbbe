import type { Project } from "./project.ts";

/** `check`: what the check is made of, such as a runner's config. `generated` includes lock files. */
export type PathKind = "test" | "check" | "docs" | "generated" | "code";

/** Takes a path from the top of the repository. */
export type Classifier = (path: string) => PathKind;

/** What a project's `tests` stands for while it is unset. */
export const DEFAULT_TESTS = [
  "**/{test,tests,Test,Tests,__tests__,__mocks__,__snapshots__,__fixtures__,testdata,e2e,cypress}/**",
  "**/{spec,specs}/**/!(*.md|*.mdx|*.rst|*.adoc)",
  "**/*{.,_,-}{test,tests,unittest,spec}.!(md|mdx|rst|adoc|json|yml|yaml)",
  "**/{test,tests}.!(md|mdx|rst|adoc|yml|yaml)",
  "**/test{_,-}*.{py,rb,js,mjs,cjs,ts,sh,c,cc,cpp}",
  "**/*{Test,Tests,Spec}.{java,kt,scala,groovy,cs,swift,php}",
  "**/{*Tests,*.Test,androidTest}/**",
  "**/{*.cy,*.e2e,*.test-d,setupTests}.{js,jsx,ts,tsx}",
  "**/*.{snap,golden,feature,bats}",
];

const named = (...names: string[]): RegExp => new RegExp(`(^|/)(${names.join("|")})$`);

const CHECK_FILE = named(
  String.raw`(GNUm|M|m)akefile|[^/]+\.mk|\.?[Jj]ustfile|[^/]+\.just|[Tt]askfile\.ya?ml|Rakefile`,
  String.raw`(turbo|nx|lerna|deno)\.jsonc?|\.(npmrc|yarnrc(\.yml)?|pnpmfile\.cjs)|pnpm-workspace\.yaml|bunfig\.toml`,
  String.raw`settings\.gradle(\.kts)?|gradle\.properties|\.mvn/(maven|jvm)\.config|go\.work|sitecustomize\.py`,
  String.raw`(vitest|vite|jest|playwright|cypress|karma|ava|eslint)\.([\w-]+\.)?(config|conf|workspace|setup)\.\w+`,
  String.raw`(vitest|jest)[.-](setup|preset|shared)\.\w+|\.prettierignore|\.oxlintrc\.json|pyrightconfig\.json`,
  String.raw`\.(mocharc|eslintrc|nycrc|c8rc|taprc)(\.\w+)?|\.eslintignore|biome\.jsonc?|tsconfig[^/]*\.json`,
  String.raw`conftest\.py|noxfile\.py|\.?(pytest|tox|mypy|ruff)\.(ini|toml)|\.coveragerc|\.flake8`,
  String.raw`\.rspec|phpunit\.xml(\.dist)?|\.golangci\.\w+|nextest\.toml|\.cargo/config(\.toml)?`,
);
const LOCK_FILE = named(
  String.raw`[^/]+\.(lock|lockb|lockfile)|[^/]+[.-]lock\.(json|ya?ml)|npm-shrinkwrap\.json|go\.(work\.)?sum|Package\.resolved`,
);
const GENERATED_FILE = named(
  String.raw`[^/]+\.(min\.(js|css)|(js|css)\.map|pb\.go|(generated|gen)\.\w+)|[^/]+_pb2(_grpc)?\.pyi?`,
  "(dist|node_modules|__generated__)/.+",
);
const DOCS_FILE = named(
  String.raw`[^/]+\.(md|markdown|rst|adoc)|(README|LICEN[CS]E|CHANGELOG|NOTICE|AUTHORS|COPYING)(\.txt)?`,
  String.raw`docs?/.+\.(txt|mdx|png|jpe?g|gif|svg|pdf)`,
);

const CI_FILE = new RegExp(
  [
    String.raw`^\.(github|gitea|forgejo|gitlab|circleci|buildkite|woodpecker|semaphore|tekton|teamcity|azure-pipelines)(/|$)`,
    String.raw`^\.?ci(/|$)`,
    String.raw`(^|/)(Jenkinsfile[^/]*|\.drone\.[^/]+)$`,
    String.raw`(^|/)\.?(action|gitlab-ci|woodpecker|travis|cirrus|appveyor|cloudbuild|buildspec|(azure|bitbucket)-pipelines)\.ya?ml$`,
  ].join("|"),
  "i",
);

/** What CI may run, with the repository's secrets. */
export const isCiFile = (path: string): boolean => CI_FILE.test(path);

export const isLockFile = (path: string): boolean => LOCK_FILE.test(path);

/** `scripts` are the files that the project's check runs by name, where the caller knows them. */
export async function classifierOf({ tests }: Pick<Project, "tests">, scripts: string[] = []): Promise<Classifier> {
  const { default: picomatch } = await import("picomatch");
  const globs = tests ?? DEFAULT_TESTS;
  const ignore = globs.flatMap((glob) => (glob.startsWith("!") ? meaningsOf(glob.slice(1)) : []));
  const isTest = picomatch(globs.filter((glob) => !glob.startsWith("!")).flatMap(meaningsOf), { dot: true, ignore });
  return (path) => {
    if (CHECK_FILE.test(path)) return "check";
    if (isTest(path)) return "test";
    if (scripts.includes(path)) return "check";
    if (isLockFile(path) || GENERATED_FILE.test(path)) return "generated";
    return DOCS_FILE.test(path) ? "docs" : "code";
  };
}

/** As in `.gitignore`, a glob without a slash fits at any depth, and a folder's name stands for all that is in it. */
function meaningsOf(glob: string): string[] {
  const bare = glob.replace(/\/+$/, "");
  const rooted = bare.includes("/") ? bare.replace(/^\.?\//, "") : `**/${bare}`;
  return rooted ? [rooted, `${rooted}/**`] : [];
}
