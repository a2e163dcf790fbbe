import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, onTestFinished } from "vitest";
import { eventually } from "../support/bot.ts";
import { commitFiles, git } from "../support/repository.ts";
import { GithubDouble } from "./github-double.ts";
import { GithubSpec } from "./github-spec.ts";

// A repository on each forge, and what people do there. `maintainer` may write, and `stranger` may only read.

export const KINDS = ["gitea", "github"];
const FILES = { "cart.txt": "total\n", "tax.txt": "tax\n" };

let spec: GithubSpec | undefined;
export const githubSpec = () => (spec ??= new GithubSpec(inject("githubSpec")));

/** Calls the real Gitea as one of its users. */
export async function callGitea(user, method, path, body) {
  const { url, tokens } = inject("gitea");
  const headers = { authorization: `token ${tokens[user]}`, "content-type": "application/json" };
  const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: body && JSON.stringify(body) });
  const text = await response.text();
  if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
  return text ? JSON.parse(text) : undefined;
}

async function onGitea(folder, { owner = "maintainer", organization } = {}) {
  const { url, tokens } = inject("gitea");
  const name = `shop-${crypto.randomUUID().slice(0, 8)}`;
  const repo = `${organization ?? owner}/${name}`;
  await callGitea(owner, "POST", organization ? `/orgs/${organization}/repos` : "/user/repos", { name, private: true });
  const call = (method, path, body, user = owner) => callGitea(user, method, `/repos/${repo}${path}`, body);
  const grant = (user, permission) => call("PUT", `/collaborators/${user}`, { permission });
  if (owner !== "bobbin") await grant("bobbin", "write");
  if (!organization) await grant("stranger", "read");
  const STATES = { passed: "success", failed: "failure", pending: "pending" };
  const EVENTS = { approve: "APPROVED", reject: "REQUEST_CHANGES", comment: "COMMENT", draft: "PENDING" };
  return {
    settings: { kind: "gitea", apiUrl: `${url}/api/v1`, token: tokens.narrow },
    repo,
    call,
    grant,
    url: `${url}/${repo}.git`,
    ownUrl: `${url.replace("//", `//${owner}:${tokens[owner]}@`)}/${repo}.git`,
    // Gitea takes in a push in the background.
    ready: () => eventually(async () => !(await call("GET", "")).empty),
    async pulls() {
      const all = await call("GET", "/pulls?state=all&sort=oldest");
      return all.map((pull) => ({ ...pull, branch: pull.head.ref, head: pull.head.sha }));
    },
    report: (commit, context, state, description) =>
      call("POST", `/statuses/${commit}`, { context, state: STATES[state], description }),
    /** `comments` are pairs of a user and a text. Gives its number. */
    async openIssue(user, title, body, comments = []) {
      const { number } = await call("POST", "/issues", { title, body }, user);
      for (const [by, text] of comments) await call("POST", `/issues/${number}/comments`, { body: text }, by);
      return number;
    },
    comment: (user, body) => call("POST", "/issues/1/comments", { body }, user),
    review(user, event, body, onLines = []) {
      const comments = onLines.map(({ line, ...rest }) => ({ ...rest, new_position: line }));
      return call("POST", "/pulls/1/reviews", { event: EVENTS[event], body, comments }, user);
    },
    edit: (changes) => call("PATCH", "/pulls/1", changes),
    // It refuses while it tests the merge.
    merge: (Do = "squash") => eventually(() => call("POST", "/pulls/1/merge", { Do }), 30_000),
    async remove() {
      // Its background work hangs for good on a deleted repository. Once a later push is taken in, so are these.
      await makeForge("gitea", folder);
      await eventually(async () => (await call("GET", "/pulls?state=open")).every((pull) => pull.mergeable), 30_000);
      await call("DELETE", "");
    },
  };
}

async function onGithub(folder) {
  const bare = join(folder, "shop.git");
  git(folder, "init", "-q", "--bare", "-b", "main", bare);
  const double = await GithubDouble.start(githubSpec(), bare);
  onTestFinished(async () => {
    await double.close();
    expect(double.violations).toEqual([]);
  });
  let lastId = 0;
  const said = (login, body) => ({ id: ++lastId, user: { login }, body, html_url: `${double.url}/c/${lastId}` });
  const CONCLUSIONS = { passed: "success", failed: "failure", pending: null };
  const STATES = { approve: "APPROVED", reject: "CHANGES_REQUESTED", comment: "COMMENTED", draft: "PENDING" };
  return {
    settings: { apiUrl: double.url, token: double.token },
    repo: "acme/shop",
    double,
    grant: (user, permission) => Object.assign(double.permissions, { [user]: permission }),
    url: `${double.url}/acme/shop.git`,
    ownUrl: bare,
    pulls: () => double.pulls.map(({ number }) => double.pull(number)),
    report(head_sha, name, state, log) {
      const [status, app] = [state === "pending" ? "in_progress" : "completed", { slug: "github-actions" }];
      double.checkRuns.push({ id: ++lastId, head_sha, name, status, conclusion: CONCLUSIONS[state], app });
      double.logs.set(lastId, log);
    },
    openIssue(login, title, body, comments = []) {
      const issue = { number: 12 + double.issues.length, title, body, state: "open", user: { login } };
      double.issues.push({ ...issue, comments: comments.map(([by, text]) => said(by, text)) });
      return issue.number;
    },
    comment: (user, body) => double.pulls[0].comments.push(said(user, body)),
    review(user, event, body, onLines = []) {
      const [{ reviews, lineComments }] = double.pulls;
      reviews.push({ ...said(user, body), state: STATES[event] });
      const pull_request_review_id = lastId;
      lineComments.push(...onLines.map((each) => ({ ...said(user, each.body), ...each, pull_request_review_id })));
    },
    edit: (changes) => Object.assign(double.pulls[0], changes),
    merge: (method) => double.merge(1, method),
    remove: () => Object.assign(double, { isDeleted: true }),
  };
}

export async function makeForge(kind, folder, options) {
  const forge = await { gitea: onGitea, github: onGithub }[kind](folder, options);
  const clone = mkdtempSync(join(folder, "clone-"));
  git(clone, "init", "-qb", "main");
  git(clone, "remote", "add", "origin", forge.ownUrl);
  commitFiles(clone, FILES, "Begin");
  git(clone, "push", "-q", "origin", "main");
  await forge.ready?.();
  /** Runs git in a person's clone, freshly fetched. */
  function inClone(...args) {
    git(clone, "fetch", "-qp", "origin");
    return git(clone, ...args);
  }
  return {
    ...forge,
    git: inClone,
    /** Commits as a person would, on top of `from`. */
    push(branch, files, { from = branch, message = "By a person" } = {}) {
      inClone("checkout", "-q", "--detach", `origin/${from}`);
      const commit = commitFiles(clone, files, message);
      git(clone, "push", "-q", "origin", `HEAD:refs/heads/${branch}`);
      return commit;
    },
  };
}
