import { expect, test } from "vitest";
import { addressesOf, forge } from "../../src/config/forge.ts";
import { loadSettings } from "../../src/config/load.ts";
import { repoOf } from "../../src/tasks/forges/connect.ts";
import { startBot } from "../support/bot.ts";

const tokenOnly = forge.parse({ token: "t" });

test.each([
  "https://github.com/acme/shop.js",
  "https://me@github.com/acme/shop.js.git/",
  "git@github.com:acme/shop.js.git",
  "ssh://git@ssh.github.com:443/acme/shop.js.git",
])("a token is enough for %s", (remote) => {
  expect(repoOf(tokenOnly, remote)).toBe("acme/shop.js");
  expect(addressesOf(tokenOnly)).toEqual({ api: "https://api.github.com", git: "https://github.com" });
  expect(tokenOnly).toMatchObject({ kind: "github", pollSeconds: 60, autoPush: false });
});

test.each(["https://git.example.com/acme/shop", "https://github.com.example.com/acme/shop", "/srv/acme/shop.git"])(
  "the token of %s is not sent to GitHub",
  (remote) => expect(() => repoOf(tokenOnly, remote)).toThrow("`forge.apiUrl`"),
);

test.each(["https://example.com/git", "https://example.com/git/api/v1/"])("a Gitea may be given as %s", (apiUrl) => {
  expect(addressesOf(forge.parse({ kind: " Gitea", apiUrl, token: "t" })).api).toBe("https://example.com/git/api/v1");
});

test("the token is a secret, and what a forge lacks is named", async () => {
  const bot = await startBot({ start: false });
  const load = (shop) => {
    bot.configure({ projects: { shop: { source: ".", ...shop } } });
    return loadSettings(bot.folder, bot.env);
  };
  expect(load({ forge: { token: "written-in-the-file" } }).secrets.hide("written-in-the-file")).toBe("[secret]");
  expect(() => load({ ship: "pr" })).toThrow("projects.shop.forge is missing");
  expect(() => load({ forge: { kind: "gitea", token: "t" } })).toThrow("projects.shop.forge.apiUrl is missing");
});
