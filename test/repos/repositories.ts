/** A small repository as a team would have it, and one change to it. The scripts are for `sh -e`. */
export interface Repository {
  name: string;
  files: Record<string, string>;
  /** Makes the rest of the first commit with the real tools, such as its lock file. */
  build: string;
  /** What `/project add` must propose, among other things. */
  proposal: RegExp;
  /** What its card must come to say of its page, which it then shows. */
  preview?: string;
  /** What the agent runs. */
  change: string;
  /** The files that the merged commit changes. */
  changed: string[];
  /** How a colleague installs and tests a fresh clone. */
  verify: string;
  /** Passes in that clone only with the change. */
  proof: string;
}

const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;

export const NPM_LIBRARY: Repository = {
  name: "npm-library",
  files: {
    ".gitignore": "node_modules\n",
    ".husky/pre-commit": "git diff --cached --name-only > STAGED && git add STAGED\n",
    "package.json": json({
      name: "cart",
      type: "module",
      scripts: { prepare: "husky", typecheck: "tsc", test: "tsx --test test/*.ts" },
      devDependencies: { husky: "9.1.7", tsx: "4.23.18", typescript: "7.1.2" },
    }),
    "tsconfig.json": json({ compilerOptions: { strict: true, noEmit: true }, include: ["src"] }),
    "src/cart.ts": "export const total = (prices: number[]): number => prices.reduce((a, b) => a + b, 0);\n",
    "test/cart.ts": `import assert from "node:assert";
import { total } from "../src/cart.ts";
assert.equal(total([1, 2]), 3);
`,
  },
  build: "npm install",
  proposal: /npm ci.*typecheck.*test/s,
  change: `echo 'export const half = (price: number): number => price / 2;' >> src/cart.ts
git commit -qam "Add half"`,
  // The hook writes STAGED.
  changed: ["STAGED", "src/cart.ts"],
  verify: "npm ci; npm run typecheck; npm test",
  proof: `npx tsx -e 'import { half } from "./src/cart.ts"; process.exit(half(8) - 4)'`,
};

/** Its page is `packages/web`, which `pnpm dev` serves. */
export const PNPM_WORKSPACE: Repository = {
  name: "pnpm-workspace",
  files: {
    ".gitignore": "node_modules\ndist\n",
    "pnpm-workspace.yaml": "packages:\n  - packages/*\n",
    "package.json": json({
      name: "shop",
      private: true,
      // Plain `vitest` watches for ever unless it is told that this is CI.
      scripts: { dev: "vite packages/web", build: "vite build packages/web", test: "vitest" },
      devDependencies: { vite: "8.4.6", vitest: "4.1.12" },
    }),
    "packages/cart/package.json": json({ name: "@shop/cart", type: "module", exports: "./index.js" }),
    "packages/cart/index.js": "export const total = (prices) => prices.reduce((a, b) => a + b, 0);\n",
    "packages/web/package.json": json({
      name: "@shop/web",
      type: "module",
      dependencies: { "@shop/cart": "workspace:*" },
    }),
    "packages/web/index.html":
      '<!doctype html>\n<h1>Cart</h1>\n<p></p>\n<script type="module" src="./main.js"></script>\n',
    "packages/web/main.js": `import { total } from "@shop/cart";
document.querySelector("p").textContent = total([1, 2]);
`,
    "packages/web/cart.test.js": `import { total } from "@shop/cart";
import { expect, test } from "vitest";
test("total", () => expect(total([1, 2])).toBe(3));
`,
  },
  build: "pnpm install",
  proposal: /pnpm install.*pnpm (run )?test.*Preview: `pnpm run dev` at `http:\/\/localhost:5173`/s,
  preview: "🖼️ `/` changed",
  change: `sed -i s/Cart/Basket/ packages/web/index.html
pnpm build
grep -o '<h1>.*</h1>' packages/web/dist/index.html > BUILT`,
  changed: ["BUILT", "packages/web/index.html"],
  verify: "pnpm install --frozen-lockfile; pnpm test --run; pnpm build",
  proof: "grep -f BUILT packages/web/dist/index.html | grep Basket",
};

/** Packs the installed pytest and what it needs as wheels, so that uv installs it with no index. */
const PACK_WHEELS = `
import importlib.metadata, zipfile
for name in "pytest pluggy iniconfig packaging pygments".split():
    package = importlib.metadata.distribution(name)
    info = f"{name}-{package.version}.dist-info"
    with zipfile.ZipFile(f"wheels/{name}-{package.version}-py3-none-any.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
        paths = [path for path in package.files if path.parts[0] != ".." and path.suffix != ".pyc"]
        for path in paths:
            if path.name not in ("RECORD", "INSTALLER", "REQUESTED", "direct_url.json"):
                wheel.write(path.locate(), path)
        wheel.writestr(f"{info}/RECORD", "".join(f"{path},,\\n" for path in [*wheel.namelist(), f"{info}/RECORD"]))
`;

export const PYTHON_PACKAGE: Repository = {
  name: "python-package",
  files: {
    ".gitignore": ".venv\n__pycache__\n",
    "pyproject.toml": `[project]
name = "cart"
version = "1.0.0"
requires-python = ">=3.11"

[dependency-groups]
dev = ["pytest"]

[build-system]
requires = ["uv_build"]
build-backend = "uv_build"

[tool.uv]
no-index = true
find-links = ["wheels"]
environments = ["sys_platform == 'linux'"]
`,
    "src/cart/__init__.py": "def total(prices):\n    return sum(prices)\n",
    "tests/test_cart.py": `import multiprocessing
from cart import total

def test_total():
    # A manager talks over a Unix socket.
    with multiprocessing.Manager() as manager:
        assert total(manager.list([1, 2])) == 3
`,
  },
  build: `mkdir wheels; python -c '${PACK_WHEELS}'; uv lock`,
  proposal: /uv sync.*pytest/s,
  change: `printf 'def half(price):\\n    return price / 2\\n' >> src/cart/__init__.py
uv run pytest`,
  changed: ["src/cart/__init__.py"],
  verify: "uv sync --locked; uv run pytest",
  proof: "uv run python -c 'from cart import half; assert half(8) == 4'",
};

/** Its one dependency is a folder, so it has no `go.sum`. */
export const GO_MODULE: Repository = {
  name: "go-module",
  files: {
    "tax/tax.go": "package tax\n\nconst Percent = 10\n",
    "cart.go": `package cart

import "example.com/tax"

func Total(price int) int { return price + price*tax.Percent/100 }
`,
    "cart_test.go": `package cart

import "testing"

func TestTotal(t *testing.T) {
	if Total(100) != 110 {
		t.Fail()
	}
}
`,
  },
  build: `go -C tax mod init example.com/tax
go mod init example.com/cart
go mod edit -replace example.com/tax=./tax
go mod tidy`,
  proposal: /go test/,
  change: "echo 'func Half(price int) int { return price/2 }' >> cart.go; go fmt",
  changed: ["cart.go"],
  verify: "go test ./...",
  proof: "go doc Half",
};

export const RUST_CRATE: Repository = {
  name: "rust-crate",
  files: {
    ".gitignore": "target\n",
    "tax/src/lib.rs": "pub const PERCENT: u32 = 10;\n",
    "src/lib.rs": `pub fn total(price: u32) -> u32 {
    price + price * tax::PERCENT / 100
}

#[test]
fn adds_tax() {
    assert_eq!(total(100), 110);
}
`,
  },
  build: "cargo init --lib tax; cargo init --lib --name cart; cargo add --offline --path tax; cargo generate-lockfile",
  proposal: /cargo test/,
  change: `mkdir tests
echo '#[test] fn free_stays_free() { assert_eq!(cart::total(0), 0); }' > tests/free.rs
cargo test`,
  changed: ["tests/free.rs"],
  verify: "cargo test --locked",
  proof: "cargo test --test free",
};

/** Its check fails on a pointer in place of the picture, and on an empty submodule. */
export const LFS_AND_SUBMODULE: Repository = {
  name: "lfs-and-submodule",
  files: {
    "logo.png": "picture one\n",
    Makefile: "test:\n\tgrep -q ^picture logo.png\n\tgrep -q teal palette/colours\n",
  },
  build: `git lfs install
git lfs track '*.png'
(
  git init -q ../palette; cd ../palette
  echo teal > colours; git add colours; git commit -qm Begin
  git clone -q --bare . ../../remotes/palette.git
)
git submodule add -q ../palette.git palette`,
  proposal: /make test/,
  change: "echo 'picture two' > logo.png; cp palette/colours banner.png",
  changed: ["banner.png", "logo.png"],
  verify: "make test",
  proof: `grep 'picture two' logo.png; grep teal banner.png
git show HEAD:logo.png | grep '^oid sha256:'; git show HEAD:banner.png | grep '^oid sha256:'`,
};
