import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { gitShop, read } from "../shipping/real-git.ts";

/** It leaves a mark in the commit, and would leave one beside the checkout if it ran outside the sandbox. */
const HOOK = "echo ran > hooked; git add hooked; touch $(cat outside) 2>/dev/null; true\n";
const MANAGERS = {
  "husky@9.1.7": { prepare: "husky", files: { ".husky/pre-commit": "sh hook.sh\n" } },
  "lefthook@2.3.3": {
    prepare: "lefthook install",
    files: { "lefthook.yml": "pre-commit:\n  commands:\n    mark:\n      run: sh hook.sh\n" },
  },
};

for (const [name, { prepare, files }] of Object.entries(MANAGERS)) {
  test(`${name} installs, runs confined on the agent's commit, and leaves the checkout alone`, async () => {
    const manifest = JSON.stringify({ scripts: { prepare } });
    const shop = await gitShop({
      project: { copy: ["node_modules"], setup: "npm run prepare", check: "true" },
      files: { ...files, "package.json": manifest, "hook.sh": HOOK, ".gitignore": "node_modules\n" },
    });
    const { bot, checkout, sh } = shop;
    const registry = process.env.BOBBIN_REGISTRY ? ["--registry", process.env.BOBBIN_REGISTRY] : [];
    execFileSync("npm", ["install", "--no-save", "--ignore-scripts", ...registry, name], { cwd: checkout });
    sh(
      checkout,
      "printf '#!/bin/sh\\nexit 1\\n' | tee .git/hooks/pre-commit > .git/hooks/pre-push; chmod +x .git/hooks/*",
    );
    const settings = () => sh(checkout, "cat .git/config; cksum .git/hooks/*");
    const before = settings();
    await bot.start();

    const { thread } = await shop.begin(`echo ${bot.folder}/escaped > outside && git add -A && git commit -qm Change`);
    // A slow run leaves time for a spare checkout, which git may list first.
    const [, folder] = /Folder: `(.*)`/.exec(await bot.run(thread, "session status"));
    expect(sh(folder, "git show HEAD:hooked")).toBe("ran");
    expect(await shop.ship(thread)).toContain("Merged");
    expect(read(shop.freshClone(), "hooked")).toBe("ran\n");
    expect(settings()).toBe(before);
    expect(readdirSync(bot.folder)).not.toContain("escaped");
  });
}
