import { once } from "node:events";
import { createServer } from "node:http";
import { describe, expect, inject, onTestFinished, test } from "vitest";
import { HOUR, MINUTE, systemClock } from "../../src/base/clock.ts";
import { messageOf } from "../../src/base/errors.ts";
import { loadSettings } from "../../src/config/load.ts";
import { RepositoryApi } from "../../src/tasks/forges/api.ts";
import { connectForge } from "../../src/tasks/forges/connect.ts";
import { gitea } from "../../src/tasks/forges/gitea.ts";
import { configuredProjects } from "../../src/tasks/projects/registry.ts";
import { doctor } from "../cli/run-doctor.ts";
import { eventually, startBot } from "../support/bot.ts";
import { callGitea, githubSpec, KINDS, makeForge } from "./forges.ts";

async function connect(kind, options) {
  const bot = await startBot({ start: false });
  const forge = await makeForge(kind, bot.folder, options);
  const configure = (own) =>
    bot.configure({ projects: { shop: { source: forge.url, sandbox: false, forge: { ...forge.settings, ...own } } } });
  configure();
  const host = { settings: loadSettings(bot.folder, bot.env), clock: bot.clock };
  const client = await connectForge(host, configuredProjects(host)[0]);
  const head = forge.push("bobbin/fix", { "cart.txt": "one\ntwo\n" }, { from: "main" });
  const open = () => client.openPull({ branch: "bobbin/fix", base: "main", title: "Fix", body: "Why" });
  return { bot, forge, client, head, open, configure };
}

describe.each(KINDS)("%s", (kind) => {
  test("a pull request is opened, found, edited, and merged only at its head", async () => {
    const { forge, client, head, open } = await connect(kind);
    expect(await client.findPull("bobbin/fix", "main")).toBeUndefined();
    expect(await open()).toMatchObject({ number: 1, state: "open", head, body: "Why" });
    await expect(open()).rejects.toThrow(/refused to open a pull request: .*already exists/);
    await client.setBody(1, "Because");
    await expect(client.merge(1, "1".repeat(40))).rejects.toThrow("Its branch has moved");
    await client.merge(1, head);
    const mergeCommit = forge.git("rev-parse", "origin/main");
    expect(await client.findPull("bobbin/fix", "main")).toMatchObject({
      state: "merged",
      body: "Because",
      mergeCommit,
    });
  });

  test("checks come with their latest result, from every page", async () => {
    const { forge, client, head } = await connect(kind);
    expect(await client.checksOf(head)).toEqual([]);
    for (let job = 0; job < 101; job++) await forge.report(head, `job ${job}`, "pending");
    await forge.report(head, "job 0", "failed");
    await forge.report(head, "job 100", "passed");
    const states = Object.fromEntries((await client.checksOf(head)).map(({ name, state }) => [name, state]));
    expect(Object.keys(states)).toHaveLength(101);
    expect(states).toMatchObject({ "job 0": "failed", "job 50": "pending", "job 100": "passed" });
  });

  test("remarks have their verdict, file and line, and an unsent review is left out", async () => {
    const { forge, client, open } = await connect(kind);
    await open();
    await forge.review("maintainer", "reject", "No", [{ path: "cart.txt", line: 2, body: "Here" }]);
    await forge.review("bobbin", "draft", "Unsent", [{ path: "cart.txt", line: 1, body: "Unsent" }]);
    await forge.comment("stranger", "Hello");
    expect(await client.remarksOn(1)).toMatchObject([
      { author: "maintainer", verdict: "changes-requested", text: "No" },
      { author: "maintainer", path: "cart.txt", line: 2, text: "Here" },
      { author: "stranger", text: "Hello" },
    ]);
    expect([...(await client.writersAmong(["maintainer", "stranger", "ci[bot]"]))]).toEqual(["maintainer"]);
  });

  test("doctor checks the token and its rights, and never shows it", async () => {
    const { bot, forge, configure } = await connect(kind);
    const report = async () => {
      const { text } = await doctor(bot);
      expect(text).not.toContain(forge.settings.token);
      return text;
    };
    expect(await report()).toMatch(/ok +shop: the token reads the pull requests of/);
    await forge.grant("bobbin", "read");
    expect(await report()).toMatch(/fail +shop: the token's user may not push/);
    configure({ repo: "maintainer/other" });
    expect(await report()).toMatch(/fail +shop: .*`maintainer\/other` is gone, or hidden from the token/);
    configure({ token: "0".repeat(40) });
    expect(await report()).toMatch(/fail +shop: .*refuses the token/);
  });
});

describe("gitea", () => {
  // The real one answers so only for a moment, which a test cannot hit at will.
  test.each([
    [2, "merged"],
    [Infinity, expect.stringContaining("tap Merge again")],
  ])("a merge waits while the last push is tested, through %s refusals", async (refusals, outcome) => {
    let asked = 0;
    const server = createServer(({ method }, response) => {
      if (method === "GET") response.end('{"default_branch":"main"}');
      else if (asked++ < refusals) response.writeHead(405).end('{"message":"Please try again later"}');
      else response.end();
    }).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const clock = { monotonic: () => 0, after: (_, callback) => systemClock.after(0, callback) };
    const url = `http://127.0.0.1:${server.address().port}`;
    const merging = gitea(new RepositoryApi({ url, repo: "acme/shop", token: "made-up", clock })).merge(1, "abc");
    expect(await merging.then(() => "merged", messageOf)).toEqual(outcome);
  });

  test("a member of a team that only reads is never taken for a writer", async () => {
    await callGitea("maintainer", "POST", "/orgs", { username: "acme" });
    const { forge, client } = await connect("gitea", { organization: "acme" });
    const writers = async () => [...(await client.writersAmong(["maintainer", "stranger"]))];
    expect(await writers()).toEqual(["maintainer"]);
    const units_map = { "repo.code": "read", "repo.pulls": "read" };
    const readers = { name: "readers", permission: "read", includes_all_repositories: true, units_map };
    const { id } = await callGitea("maintainer", "POST", "/orgs/acme/teams", readers);
    await callGitea("maintainer", "PUT", `/teams/${id}/members/stranger`);
    expect(await writers()).toEqual([]);
    expect((await client.rights()).warnings).toEqual([expect.stringContaining("administrator")]);
    await forge.grant("bobbin", "admin");
    expect(await writers()).toEqual(["maintainer"]);
  });

  test("the owner's token reads the log of a job of Actions", async () => {
    const { forge, client } = await connect("gitea", { owner: "bobbin" });
    const workflow = "on: [push]\njobs:\n  test:\n    runs-on: here\n    steps:\n      - run: exit 1\n";
    const commit = forge.push("main", { ".gitea/workflows/ci.yml": workflow });
    let login = {};
    /** The test plays the runner. */
    async function asRunner(method, body) {
      const headers = { "content-type": "application/json", ...login };
      const url = `${inject("gitea").url}/api/actions/runner.v1.RunnerService/${method}`;
      return (await fetch(url, { method: "POST", headers, body: JSON.stringify(body) })).json();
    }
    const { token } = await forge.call("POST", "/actions/runners/registration-token");
    const { runner } = await asRunner("Register", { name: "runner", token, labels: ["here"] });
    login = { "x-runner-uuid": runner.uuid, "x-runner-token": runner.token };
    const { id } = await eventually(async () => (await asRunner("FetchTask", {})).task ?? false, 30_000);
    const time = new Date().toISOString();
    await asRunner("UpdateLog", { taskId: id, rows: [{ time, content: "expected 3, got 4" }], noMore: true });
    await asRunner("UpdateTask", { state: { id, result: "RESULT_FAILURE", stoppedAt: time } });
    const [check] = await client.checksOf(commit);
    expect([check.state, await check.readLog()]).toEqual(["failed", "expected 3, got 4\n"]);
  });
});

describe("github", () => {
  test("the description refuses what GitHub would", () => {
    const route = "PUT /repos/{owner}/{repo}/pulls/{pull_number}/merge";
    expect(() => githubSpec().checkRequest(route, {}, { merge_method: "fast" })).toThrow("allowed values");
    expect(() => githubSpec().checkRequest(route, {}, { Do: "squash" })).toThrow("takes no Do");
    expect(() => githubSpec().checkRequest(route, { limit: "1" }, {})).toThrow("takes no limit");
    expect(() => githubSpec().reply(route, 200, { merged: "yes" })).toThrow("must be boolean");
    expect(() => githubSpec().reply(route, 201, {})).toThrow("never answers 201");
  });

  test("what has not changed is not sent again, and a page after a full one is found", async () => {
    const { forge, client, open } = await connect("github");
    await open();
    for (let nth = 0; nth < 100; nth++) forge.comment("stranger", `${nth}`);
    const first = await client.remarksOn(1);
    forge.double.requests.length = 0;
    expect(await client.remarksOn(1)).toEqual(first);
    expect(forge.double.requests.map(({ status }) => status)).toEqual([304, 304, 304, 304]);
    forge.comment("stranger", "One more");
    expect((await client.remarksOn(1)).at(-1).text).toBe("One more");
  });

  test.each([
    ["Retry-After", () => [429, { message: "Slow down" }, { "retry-after": "3600" }], HOUR],
    ["a secondary limit", () => [403, { message: "You have exceeded a secondary rate limit." }], MINUTE],
    [
      "a spent quota",
      () => [
        403,
        {},
        { "x-ratelimit-remaining": "0", "x-ratelimit-reset": `${Math.floor((Date.now() + HOUR) / 1000)}` },
      ],
      HOUR,
    ],
  ])("nothing is asked until %s is over", async (_, answer, wait) => {
    const { bot, forge, open } = await connect("github");
    forge.double.intercept = answer;
    await expect(open()).rejects.toThrow("rate limit");
    forge.double.intercept = () => undefined;
    bot.clock.advance(wait / 2);
    await expect(open()).rejects.toMatchObject({ mayPass: true });
    expect(forge.double.requests).toHaveLength(1);
    bot.clock.advance(wait);
    expect((await open()).number).toBe(1);
  });

  test("a 50 MB log gives its end, up to the last error", async () => {
    const { forge, client, head } = await connect("github");
    const stamp = "2026-01-01T00:00:00.0000000Z ";
    const end = `${stamp}\x1b[31mexpected 3\x1b[0m\n${stamp}##[error]exit code 1\n${stamp}Cleaning up\n`;
    forge.report(head, "test", "failed", `${stamp}${"x".repeat(70)}\n`.repeat(2 ** 19) + end);
    const log = await (await client.checksOf(head))[0].readLog();
    expect(log.length).toBeLessThan(70_000);
    expect(log).toMatch(/x\nexpected 3\n##\[error]exit code 1$/);
  });

  test("commit statuses count too, and a repository that forbids squashing gets a merge commit", async () => {
    const { forge, client, head, open } = await connect("github");
    forge.double.statuses.push({ commit: head, context: "jenkins", state: "error", description: "No disk" });
    expect(await client.checksOf(head)).toEqual([{ name: "jenkins", state: "failed", summary: "No disk" }]);
    forge.double.settings.allow_squash_merge = false;
    await open();
    await client.merge(1, head);
    expect(forge.git("rev-parse", "origin/main^2")).toBe(head);
  });
});
