import { expect, test } from "vitest";
import { labelsOf } from "../shipping/shop.ts";
import { startForgeShop } from "./shop.ts";

async function openedOn(kind) {
  const shop = await startForgeShop(kind, { project: { fixAttempts: 0 } });
  const thread = await shop.opened();
  return {
    ...shop,
    thread,
    commit: await shop.head(),
    offered: (text) => shop.card(thread, "Merge", text),
    withheld: async (text) => expect(labelsOf(await shop.card(thread, "Diff", text))).not.toContain("Merge"),
  };
}

/** One run of a workflow of Actions, with the job `test`. */
function runWorkflow({ double }, head_sha, workflow_id, conclusion) {
  const id = 1000 + double.workflowRuns.length;
  const run = { id, head_sha, conclusion, status: conclusion ? "completed" : "in_progress" };
  double.workflowRuns.push({ ...run, name: "CI", workflow_id, event: "pull_request", check_suite_id: id });
  double.checkRuns.push({ ...run, name: "test", check_suite: { id }, app: { slug: "github-actions" } });
}

test("an administrator's token merges only what GitHub's rules allow a member, by an allowed method", async () => {
  const { bot, forge, thread, commit, offered, withheld, shows, tap } = await openedOn("github");
  const { double } = forge;
  const older = await offered("Pull request");
  double.protection.approvals = 1;
  expect((await bot.owner.clickForReply(older, "Merge")).content).toContain(
    "rules do not allow a merge yet, so nothing was",
  );
  await withheld("rules do not allow");
  forge.review("maintainer", "approve", "");
  forge.report(commit, "unit", "pending");
  await withheld("0 of 1 check passed");
  forge.report(commit, "unit", "passed");
  forge.edit({ isDraft: true });
  await withheld("It is a draft");
  forge.edit({ isDraft: false });
  double.protection.isStrict = true;
  forge.push("main", { "tax.txt": "more\n" });
  await withheld("must be up to date");
  expect(double.pulls[0].state).toBe("open");

  double.protection.isStrict = false;
  const parameters = {
    ...{ allowed_merge_methods: ["merge"], dismiss_stale_reviews_on_push: false, require_code_owner_review: false },
    ...{ require_last_push_approval: false, required_approving_review_count: 0 },
    required_review_thread_resolution: false,
  };
  double.rules.push({ type: "pull_request", parameters });
  await tap(thread, "Merge");
  await shows(thread, "**Merged**");
  expect(forge.git("rev-parse", "origin/main^2")).toBe(commit);
});

test.each([
  ["a classic token", /^$/],
  ["a fine-grained token", /check-runs$/],
])("with %s, a job's newest run counts, and each ending is named", async (_, forbidden) => {
  const { forge, commit, offered, withheld } = await openedOn("github");
  const forbid = (routes) => (route) => (routes.test(route) ? [403, { message: "Not accessible" }] : undefined);
  forge.double.intercept = forbid(forbidden);
  runWorkflow(forge, commit, 1, "failure");
  runWorkflow(forge, commit, 2, "success");
  await withheld("❌ Failed: `test`");
  runWorkflow(forge, commit, 1, "cancelled");
  await withheld("Cancelled or timed out: `test`");
  runWorkflow(forge, commit, 1, "action_required");
  await withheld("Needs action on the forge: `test`");
  runWorkflow(forge, commit, 1, "success");
  await offered("2 checks passed");
  forge.double.intercept = forbid(/check-runs$|\/actions\//);
  await withheld("Checks cannot be read");
});

test("a bot's comment gets no card, and a merge queue gets the pull request", async () => {
  const { bot, forge, thread, commit, shows, tap, count, offered } = await openedOn("github");
  const [pull] = forge.double.pulls;
  forge.comment("preview[bot]", "Deployed");
  pull.comments[0].user.type = "Bot";
  forge.comment("stranger", "Hello");
  await shows(thread, "Hello");
  expect(count(thread, "Held back")).toBe(1);

  forge.double.rules.push({ type: "merge_queue" });
  await tap(thread, "Merge");
  await offered("Sent to the merge queue");
  expect([pull.queued, pull.state]).toEqual([commit, "open"]);
  forge.merge();
  expect((await shows(thread, "**Merged**")).content).toContain(`Approved by <@${bot.owner.id}>`);
});

test("on Gitea, an administrator's token waits for what the base's protection asks", async () => {
  const { bot, forge, thread, commit, offered, withheld, shows, tap } = await openedOn("gitea");
  await forge.grant("bobbin", "admin");
  const older = await offered("Pull request");
  const protect = (rules) => forge.call("PATCH", "/branch_protections/main", rules);
  await forge.call("POST", "/branch_protections", { rule_name: "main", required_approvals: 1 });
  expect((await bot.owner.clickForReply(older, "Merge")).content).toContain("rules do not allow a merge yet");
  await withheld("rules do not allow");
  await forge.review("maintainer", "approve", "");
  await offered("Approved by");
  await protect({ enable_status_check: true, status_check_contexts: ["ci / * (push)"] });
  await withheld("rules do not allow");
  await forge.report(commit, "ci / unit (push)", "passed");
  await offered("1 check passed");
  await protect({ block_on_rejected_reviews: true, required_approvals: 0 });
  await forge.review("maintainer", "reject", "No");
  await withheld("rules do not allow");
  await protect({ block_on_rejected_reviews: false, block_on_outdated_branch: true, enable_push: true });
  forge.push("main", { "tax.txt": "more\n" });
  await withheld("must be up to date");
  await protect({ block_on_outdated_branch: false });
  await tap(thread, "Merge");
  await shows(thread, "**Merged**");
  expect(forge.git("show", "origin/main:cart.txt")).toBe("right");
});
