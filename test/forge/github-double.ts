import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { dirname } from "node:path";
import { buffer } from "node:stream/consumers";
import { git } from "../support/repository.ts";

const REPO = "/repos/{owner}/{repo}";
const NOT_FOUND = [404, { message: "Not Found" }];
const invalid = (message) => [
  422,
  { message: "Validation Failed", documentation_url: "", errors: [{ code: "custom", message }] },
];

async function listen(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  return { server, url: `http://127.0.0.1:${server.address().port}` };
}

function pageOf(items, { per_page = 30, page = 1 }) {
  const size = Math.min(per_page, 100);
  return items.slice((page - 1) * size, page * size);
}

/**
 * GitHub for the one private repository `acme/shop`, over real git. Every request and reply is checked against `spec`,
 * and what does not fit is kept in `violations`.
 */
export class GithubDouble {
  token = `ghp_${crypto.randomUUID().replaceAll("-", "")}`;
  permissions = { bobbin: "write", maintainer: "admin", stranger: "read" };
  settings = { allow_squash_merge: true, allow_merge_commit: true };
  pulls = [];
  /** Each as `{ number, title, body, state, user, comments }`, with a number that no pull request reaches. */
  issues = [];
  /** Branch protection of the base. The token is an administrator's, so it stops no merge. */
  protection = { checks: [], approvals: 0, isStrict: false };
  /** The base's rulesets, each as `{ type, parameters }`. They bind everybody. */
  rules = [];
  workflowRuns = [];
  checkRuns = [];
  statuses = [];
  /** By the job's id. */
  logs = new Map();
  /** Each as `{ route, status }`. */
  requests = [];
  violations = [];
  /** May give `[status, body, headers]` in place of the answer, or "lose-response". */
  intercept = () => undefined;
  #spec;
  #bare;
  #servers;

  /** `bare` is the folder of a repository named `shop.git`. */
  static async start(spec, bare) {
    const double = new GithubDouble();
    double.#spec = spec;
    double.#bare = bare;
    const api = await listen((request, response) => {
      double.#serve(request, response).catch((error) => {
        double.violations.push(error.message);
        response.writeHead(500).end();
      });
    });
    const storage = await listen(({ url, headers }, response) => {
      if (headers.authorization) double.violations.push("The token went to the host of the logs");
      response.end(double.logs.get(Number(url.slice(1))));
    });
    double.#servers = [api.server, storage.server];
    return Object.assign(double, { url: api.url, storageUrl: storage.url });
  }

  async close() {
    for (const server of this.#servers) server.closeAllConnections();
    await Promise.all(this.#servers.map((server) => once(server.close(), "close")));
  }

  #git = (...args) => git(this.#bare, ...args);

  /** The tree of a merge, unless that has a conflict. */
  #mergedTree({ base, head }) {
    try {
      return this.#git("merge-tree", "--write-tree", base, head);
    } catch (error) {
      if (error.status !== 1) throw error;
    }
  }

  #tipOf = (branch) => this.#git("for-each-ref", "--format=%(objectname)", `refs/heads/${branch}`);

  /** A pull request follows its branch, and closes when that is deleted. */
  pull(number) {
    const pull = this.pulls[number - 1];
    const tip = pull?.state === "open" && this.#tipOf(pull.branch);
    if (tip) pull.head = tip;
    else if (pull) pull.state = "closed";
    return pull;
  }

  merge(number, method = "squash") {
    const pull = this.pull(number);
    pull.baseBefore = this.#tipOf(pull.base);
    const parents = ["-p", pull.base, ...(method === "merge" ? ["-p", pull.head] : [])];
    pull.mergeCommit = this.#git("commit-tree", ...parents, "-m", `${pull.title} (#${number})`, this.#mergedTree(pull));
    this.#git("update-ref", `refs/heads/${pull.base}`, pull.mergeCommit);
    pull.state = "closed";
  }

  #issue = (number) => [...this.pulls, ...this.issues].find((each) => each.number === Number(number));

  #listed({ number }) {
    const { title, body, state, branch, head, base, mergeCommit } = this.pull(number);
    return {
      ...{ number, title, body, state, html_url: `${this.url}/acme/shop/pull/${number}` },
      ...{ head: { ref: branch, sha: head }, base: { ref: base } },
      ...{ merged_at: mergeCommit ? "2026-01-01T00:00:00Z" : null, merge_commit_sha: mergeCommit ?? null },
    };
  }

  #whole(pull) {
    const listed = this.#listed(pull);
    const mergeable = pull.state === "open" ? Boolean(this.#mergedTree(pull)) : null;
    return {
      ...listed,
      merged: Boolean(pull.mergeCommit),
      mergeable,
      draft: Boolean(pull.isDraft),
      mergeable_state: this.#mergeState(pull, mergeable),
    };
  }

  #mergeState({ isDraft, base, head, reviews }, mergeable) {
    if (!mergeable) return mergeable === null ? "unknown" : "dirty";
    if (isDraft) return "draft";
    const { checks, approvals, isStrict } = this.protection;
    if (isStrict && this.#git("rev-list", `${head}..${base}`)) return "behind";
    const results = new Map(this.#checkRunsOn(head).map(({ name, conclusion }) => [name, conclusion]));
    const passes = (name) => ["success", "neutral", "skipped"].includes(results.get(name));
    const verdicts = [...new Map(reviews.map(({ user, state }) => [user.login, state])).values()];
    const isApproved =
      verdicts.filter((state) => state === "APPROVED").length >= approvals && !verdicts.includes("CHANGES_REQUESTED");
    if (!checks.every(passes) || (approvals > 0 && !isApproved)) return "blocked";
    return [...results.keys()].every(passes) ? "clean" : "unstable";
  }

  /** The latest of each name in each suite. Every run of a workflow has a suite of its own. */
  #checkRunsOn(commit) {
    const all = this.checkRuns.filter(({ head_sha }) => head_sha === commit);
    return [...new Map(all.map((run) => [`${run.check_suite?.id}/${run.name}`, run])).values()];
  }

  #routes = {
    "GET ": () => {
      const push = this.permissions.bobbin === "write";
      return [200, { default_branch: "main", permissions: { admin: false, pull: true, push }, ...this.settings }];
    },
    "GET /pulls": ({ state = "open", head, base, ...paging }) => {
      const fits = (pull) => (!head || head === `acme:${pull.head.ref}`) && (!base || base === pull.base.ref);
      const all = this.pulls.map((pull) => this.#listed(pull)).reverse();
      return [
        200,
        pageOf(
          all.filter((pull) => fits(pull) && [pull.state, "all"].includes(state)),
          paging,
        ),
      ];
    },
    "POST /pulls": (_, { head: branch, base, title, body }) => {
      if (!this.#tipOf(branch) || !this.#tipOf(base)) return invalid("No such branch");
      if (title.length > 256 || body.length > 65_536) return invalid("Too long");
      if (this.pulls.some((pull) => pull.branch === branch && pull.state === "open"))
        return invalid(`A pull request already exists for acme:${branch}.`);
      const lists = { reviews: [], lineComments: [], comments: [] };
      this.pulls.push({ number: this.pulls.length + 1, branch, base, title, body, state: "open", ...lists });
      return [201, this.#whole(this.pulls.at(-1))];
    },
    "GET /pulls/{pull_number}": ({ pull_number }) => {
      const pull = this.pull(pull_number);
      return pull ? [200, this.#whole(pull)] : NOT_FOUND;
    },
    "GET /pulls/{pull_number}/commits": (query) => {
      const { base, head, baseBefore = base } = this.pull(query.pull_number);
      const lines = this.#git("log", "--reverse", "--format=%H %ae %aI", `${baseBefore}..${head}`).split("\n");
      const commits = lines
        .map((line) => line.split(" "))
        .map(([sha, email, date]) => ({ sha, commit: { author: { email, date } } }));
      return [200, pageOf(commits, query)];
    },
    "PATCH /pulls/{pull_number}": ({ pull_number }, edit) => [
      200,
      this.#whole(Object.assign(this.pull(pull_number), edit)),
    ],
    "PUT /pulls/{pull_number}/merge": ({ pull_number }, { sha, merge_method }) => {
      const pull = this.pull(pull_number);
      if (pull.state !== "open" || !this.#mergedTree(pull)) return [405, { message: "Pull Request is not mergeable" }];
      if (merge_method === "squash" && !this.settings.allow_squash_merge)
        return [405, { message: "Squash merges are not allowed on this repository." }];
      if (this.rules.some(({ type }) => type === "merge_queue"))
        return [405, { message: "Changes must be made through the merge queue" }];
      if (this.rules.some(({ parameters }) => parameters?.allowed_merge_methods?.includes(merge_method) === false))
        return [405, { message: "Repository rule violations found" }];
      if (sha && sha !== pull.head)
        return [409, { message: "Head branch was modified. Review and try the merge again." }];
      this.merge(pull_number, merge_method);
      return [200, { sha: pull.mergeCommit, merged: true }];
    },
    "PUT /pulls/{pull_number}/merge-async": ({ pull_number }, { sha, merge_action }) => {
      this.pull(pull_number).queued = sha;
      const details = { message: "", uuid: crypto.randomUUID(), merge_method: "default", merge_action };
      return [202, { status: "pending", details: { ...details, expected_head_sha: sha } }];
    },
    "GET /pulls/{pull_number}/merge-async/{uuid}": ({ pull_number }) => {
      const { queued, head } = this.pull(pull_number);
      return [200, { status: queued === head ? "enqueued" : "failed", details: { message: "" } }];
    },
    "GET /rules/branches/{branch}": (query) => [200, pageOf(this.rules, query)],
    "GET /actions/runs": (query) => {
      const runs = this.workflowRuns.filter(({ head_sha }) => head_sha === (query.head_sha ?? head_sha));
      return [200, { total_count: runs.length, workflow_runs: pageOf(runs.reverse(), query) }];
    },
    "GET /actions/runs/{run_id}/jobs": (query) => {
      const run = this.workflowRuns.find(({ id }) => id === Number(query.run_id));
      const jobs = this.#checkRunsOn(run.head_sha)
        .filter(({ check_suite }) => check_suite?.id === run.check_suite_id)
        .map(({ app, check_suite, ...job }) => job);
      return [200, { total_count: jobs.length, jobs: pageOf(jobs, query) }];
    },
    "GET /pulls/{pull_number}/reviews": (query) => [200, pageOf(this.pulls[query.pull_number - 1].reviews, query)],
    "GET /pulls/{pull_number}/comments": (query) => [
      200,
      pageOf(this.pulls[query.pull_number - 1].lineComments, query),
    ],
    "GET /issues/{issue_number}": ({ issue_number }) => {
      const found = this.#issue(issue_number);
      if (!found) return NOT_FOUND;
      const { number, title, body, state, user, branch } = found;
      return [200, { number, title, body, state, user, ...(branch && { pull_request: {} }) }];
    },
    "GET /issues/{issue_number}/comments": (query) => [200, pageOf(this.#issue(query.issue_number).comments, query)],
    "GET /commits/{ref}/check-runs": (query) => {
      const latest = this.#checkRunsOn(query.ref).reverse();
      return [200, { total_count: latest.length, check_runs: pageOf(latest, query) }];
    },
    "GET /commits/{ref}/status": (query) => {
      const all = this.statuses.filter(({ commit }) => commit === query.ref);
      const latest = [...new Map(all.map(({ commit, ...status }) => [status.context, status])).values()];
      return [200, { total_count: latest.length, statuses: pageOf(latest, query) }];
    },
    "GET /actions/jobs/{job_id}/logs": ({ job_id }) => [302, undefined, { location: `${this.storageUrl}/${job_id}` }],
    "GET /collaborators/{username}/permission": ({ username }) => {
      const permission = this.permissions[username];
      return permission ? [200, { permission, role_name: permission }] : NOT_FOUND;
    },
  };

  #match(method, pathname) {
    for (const [key, handle] of Object.entries(this.#routes)) {
      const route = key.replace(" ", ` ${REPO}`);
      const found = new RegExp(`^${route.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`).exec(`${method} ${pathname}`);
      const entries = Object.entries(found?.groups ?? {}).map(([name, value]) => [name, decodeURIComponent(value)]);
      if (found) return { route, handle, inPath: Object.fromEntries(entries) };
    }
    throw new Error(`The double has no ${method} ${pathname}`);
  }

  async #serve(request, response) {
    const { pathname, searchParams, search } = new URL(request.url, this.url);
    if (pathname.startsWith("/acme/")) return this.#serveGit(request, response, pathname, search);
    const text = (await buffer(request)).toString();
    const { route, handle, inPath } = this.#match(request.method, pathname);
    const [parameters, body] = [
      { ...Object.fromEntries(searchParams), ...inPath },
      text ? JSON.parse(text) : undefined,
    ];
    this.#spec.checkRequest(route, parameters, body);
    if (!request.headers["user-agent"]) throw new Error("GitHub wants a User-Agent");
    const send = (status, reply, headers) => {
      this.requests.push({ route, status });
      response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(reply));
    };

    // Any operation may answer so, and the description does not repeat that for each.
    const fault = await this.intercept(route);
    if (Array.isArray(fault)) return send(...fault);
    if (request.headers.authorization !== `Bearer ${this.token}`) return send(401, { message: "Bad credentials" });
    if (`${inPath.owner}/${inPath.repo}` !== "acme/shop" || this.isDeleted) return send(...NOT_FOUND);

    const [status, facts, headers] = handle(parameters, body);
    const reply = this.#spec.reply(route, status, facts);
    if (fault === "lose-response") return response.destroy();
    if (request.method !== "GET" || status !== 200) return send(status, reply, headers);
    const etag = `W/"${createHash("sha256").update(JSON.stringify(reply)).digest("hex")}"`;
    return request.headers["if-none-match"] === etag ? send(304, undefined, { etag }) : send(200, reply, { etag });
  }

  async #serveGit(request, response, pathname, search) {
    if (request.headers.authorization !== `Basic ${btoa(`x-access-token:${this.token}`)}`)
      return response.writeHead(401, { "www-authenticate": 'Basic realm="GitHub"' }).end();
    if (this.isDeleted) return response.writeHead(404).end();
    if (request.url.includes("git-receive-pack") && this.permissions.bobbin !== "write")
      return response.writeHead(403, { "content-type": "text/plain" }).end("Permission to acme/shop.git denied.");
    const env = {
      ...{
        PATH: process.env.PATH,
        GIT_PROJECT_ROOT: dirname(this.#bare),
        GIT_HTTP_EXPORT_ALL: "1",
        REMOTE_USER: "bobbin",
      },
      ...{ REQUEST_METHOD: request.method, PATH_INFO: pathname.slice("/acme".length), QUERY_STRING: search.slice(1) },
      ...{ CONTENT_TYPE: request.headers["content-type"], HTTP_CONTENT_ENCODING: request.headers["content-encoding"] },
    };
    const backend = spawn("git", ["http-backend"], { env, stdio: ["pipe", "pipe", "ignore"] });
    request.pipe(backend.stdin);
    const output = await buffer(backend.stdout);
    const gap = output.indexOf("\r\n\r\n");
    const lines = output.subarray(0, gap).toString().split("\r\n");
    const { Status = "200", ...headers } = Object.fromEntries(lines.map((line) => line.split(": ")));
    response.writeHead(Number.parseInt(Status, 10), headers).end(output.subarray(gap + 4));
  }
}
