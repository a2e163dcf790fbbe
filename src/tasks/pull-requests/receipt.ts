import { formatDuration } from "../../base/durations.ts";
import { quote, shorten } from "../../base/text.ts";
import { alreadyFailingOn, checkOf } from "../../domain/change.ts";
import { closingOnly } from "../../domain/issue-references.ts";
import { isPrivatePlace } from "../../domain/place.ts";
import type { Fact } from "../../domain/post.ts";
import type { Project } from "../../domain/project.ts";
import type { PullRequest } from "../../domain/pull-request.ts";
import { homeOf, type Session } from "../../domain/session.ts";
import type { ApprovedPlan, Task } from "../../domain/task.ts";
import { addUsage, formatCost, NO_USAGE } from "../../domain/usage.ts";
import type { TaskHost } from "../context.ts";
import { proofSentences } from "../proofs/card.ts";
import { latestReviewOf, receiptFactsOf } from "../reviews/report.ts";
import { agentNamesOf } from "../shipping/commit-message.ts";

const START = "<!-- bobbin:receipt -->";
const END = "<!-- /bobbin:receipt -->";
/** With its fences, a plan fits GitHub's 65,536 characters. */
const LONGEST_PLAN = 15_000;
const WORD_JOINER = "\u2060";

/** What is pushed. */
export interface Pushed {
  project: Project;
  session: Session;
  change: Task;
  /** The change's, with what people have pushed to the branch. */
  tree: string;
}

/** Code spans are not enough: a squash may copy the text into a commit, where they count for nothing. */
export const inert = (text: string, closes?: number[]): string =>
  closingOnly(text, closes).replace(/@(?=\w)|<(?=!--)/g, `$&${WORD_JOINER}`);

export async function receiptOf(host: TaskHost, pull: PullRequest, pushed: Pushed): Promise<string> {
  const { settings } = host;
  const { session, change } = pushed;
  const places = [pull.place, homeOf(session), ...change.sessions.flatMap(({ place }) => place ?? [])];
  const isPrivate = places.some(isPrivatePlace);
  const asked = session.task ?? change.steps.find(({ turn }) => turn?.title)?.turn?.title;
  const sessions = await host.sessions.findAll(change.sessions.map(({ key }) => key));
  const review = receiptFactsOf({ from: change.from, tree: pushed.tree }, await latestReviewOf(host, change));
  const agents = agentNamesOf(settings, session, change);
  const facts: Fact[] = [
    ["Request", quote((!isPrivate && asked) || pull.title)],
    ["Asked by", quote(pull.askedBy.name)],
    [agents.length > 1 ? "Agents" : "Agent", agents.map((name) => quote(name)).join(", ")],
    ["Check", checkLine(pushed)],
    ...testFacts(pushed),
    ...review.map(([label, text]): Fact => [label, quote(text, 1000)]),
    ["Cost", formatCost(sessions.reduce((sum, { usage }) => addUsage(sum, usage), NO_USAGE))],
  ];
  const lines = facts.map(([label, value]) => `- **${label}:** ${inert(settings.secrets.hide(value))}`);
  const thread = `https://discord.com/channels/${pull.place.guildId ?? "%40me"}/${pull.place.channelId}`;
  const plan = change.plan && !isPrivate ? planLines(settings.secrets.hideIn(change.plan)) : [];
  return [START, "### Receipt from Bobbin", ...lines, `- **Thread:** ${thread}`, ...plan, END].join("\n");
}

/** In a code block, where a model's Markdown can load no picture and imitate no receipt. */
export function planLines({ text, by }: ApprovedPlan): string[] {
  const shown = inert(shorten(text, LONGEST_PLAN));
  const fence = "`".repeat(Math.max(2, ...(shown.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  const heading = `- **Plan:** approved by ${inert(quote(by.name))}`;
  return [heading, "", "<details><summary>The plan</summary>", "", `${fence}markdown`, shown, fence, "", "</details>"];
}

function testFacts({ change, tree }: Pushed): Fact[] {
  const scope = tree === change.tree ? "" : " (without what others have pushed)";
  return proofSentences(change).map((sentence) => ["Tests", sentence + scope]);
}

function checkLine({ project, change, tree }: Pushed): string {
  if (!project.check) return `not checked, tree ${quote(tree)}`;
  const { command = project.check, elapsedMs, isSecondTry } = (tree === change.tree && checkOf(change)) || {};
  const redBase = alreadyFailingOn(change);
  if (redBase)
    return `${quote(command)} is already failing on ${quote(redBase.branch)}, and an approver sent this anyway, on tree ${quote(tree)}`;
  const time = elapsedMs === undefined ? "" : ` in ${formatDuration(elapsedMs)}`;
  return `${quote(command)} passed${isSecondTry ? " on the second try" : ""}${time}, on tree ${quote(tree)}`;
}

/** What people have written around the receipt stays. */
export function withReceipt(body: string, receipt: string): string {
  const start = body.indexOf(START);
  const end = body.indexOf(END, start);
  if (start < 0 || end < 0) return `${body.trim()}\n\n${receipt}`.trim();
  return body.slice(0, start) + receipt + body.slice(end + END.length);
}
