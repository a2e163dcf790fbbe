import { formatDuration } from "../../src/base/durations.ts";
import type { Fault } from "../../src/base/faults.ts";
import { count, quote } from "../../src/base/text.ts";
import { version } from "../../src/base/version.ts";
import type { Bot } from "../../src/discord/bot.ts";
import { type Action, defineAction } from "../../src/discord/interactions/command.ts";
import { timestamp } from "../../src/discord/view/message.ts";
import { type Activity, STATE_WORDS } from "../../src/domain/activity.ts";
import type { Fact } from "../../src/domain/post.ts";
import { formatUsd } from "../../src/domain/usage.ts";
import { dayOf, totalOf } from "../../src/features/budgets/spending.ts";
import type { ProcessStatus } from "../../src/operations/admin/contract.ts";
import { factLines } from "../wording.ts";
import { askEveryWorker } from "./workers.ts";

const FAULTS_SHOWN = 5;

const gigabytes = (bytes: number): string => (bytes / 2 ** 30).toFixed(1);
const describeDisk = ({ disk }: ProcessStatus): string =>
  `${gigabytes(disk.freeBytes)} of ${gigabytes(disk.totalBytes)} GB free`;

function describeWorker(status: ProcessStatus | undefined): string {
  return status ? `${status.version}, up ${formatDuration(status.uptimeMs)}, disk ${describeDisk(status)}` : "**away**";
}

function describeTurns(activity: Activity[]): string {
  const amountIn = (wanted: string): number => activity.filter(({ state }) => state === wanted).length;
  const waiting = Object.entries(STATE_WORDS)
    .filter(([state]) => state !== "working" && amountIn(state) > 0)
    .map(([state, words]) => `${amountIn(state)} ${words}`);
  return [`${amountIn("working")} running`, ...(waiting.length > 0 ? waiting : ["0 waiting"])].join(", ");
}

async function workFacts({ sessions, store, clock, settings }: Bot): Promise<Fact[]> {
  const [activity, posts, spending] = await Promise.all([
    sessions.activity(),
    store.outbox.list(),
    store.spending.byPersonOn(dayOf(clock.now())),
  ]);
  const { dailyUsd } = settings.config.budget;
  const spent = formatUsd(totalOf(spending.values()).usd);
  return [
    ["Turns", describeTurns([...activity.values()])],
    ["Unsent", `${count(posts.length, "post")}${posts[0] ? `, the oldest from ${timestamp(posts[0].at)}` : ""}`],
    ["Spent today", dailyUsd === undefined ? spent : `${spent} of ${formatUsd(dailyUsd)}`],
  ];
}

function describeFaults(faults: Fault[]): string[] {
  if (faults.length === 0) return ["No fault since the start."];
  const latest = faults.sort((a, b) => b.at - a.at).slice(0, FAULTS_SHOWN);
  return ["**Latest faults**", ...latest.map(({ at, text }) => `${timestamp(at)} ${quote(text, 200)}`)];
}

export const status = (startedAt: number): Action =>
  defineAction({
    name: "status",
    description: "Show Bobbin's version, load, disk, spend and latest faults",
    does: "admin.status",
    isReadOnly: true,
    async run({ bot }) {
      const [workers, work] = await Promise.all([askEveryWorker(bot, (api) => api.status({})), workFacts(bot)]);
      // With SQLite, the one worker is this process.
      const isCluster = Boolean(bot.settings.env.DATABASE_URL);
      const machines = workers.flatMap(([name, found]): Fact[] => {
        if (isCluster) return [[`Worker ${quote(name)}`, describeWorker(found)]];
        return found
          ? [
              ["Workers", "1, in this process"],
              ["Disk", describeDisk(found)],
            ]
          : [];
      });
      const elsewhere = (isCluster ? workers : []).flatMap(([name, found]) =>
        (found?.faults ?? []).map(({ at, text }) => ({ at, text: `${name}: ${text}` })),
      );
      return [
        `**Bobbin ${version}** · up ${formatDuration(bot.clock.monotonic() - startedAt)}`,
        factLines([...work, ...machines]),
        ...(workers.length === 0 ? ["No worker has joined yet. Start one with `bobbin worker`."] : []),
        ...describeFaults([...bot.faults, ...elsewhere]),
      ].join("\n");
    },
  });
