import type { TaskState } from "./task.ts";

/** The roles, with the words that the docs and a refusal use. */
export const ROLES = {
  member: "anybody who may prompt",
  approver: "an approver",
  "named-approver": "a named approver",
  "bot-owner": "the bot's owner",
  manager: "a member with Manage Server",
  owner: "its owner",
  author: "whoever asked for that turn",
  recipient: "the person it is for",
} as const;

export type Role = keyof typeof ROLES;

/** These depend on what is acted on. */
export const PERSONAL_ROLES = ["owner", "author", "recipient"] as const;
export type PersonalRole = (typeof PERSONAL_ROLES)[number];

export interface ActionRule {
  /** Ends the sentence "Only … may". */
  deed: string;
  /** Any one of these will do. */
  who: readonly Role[];
  /** Everybody must also be allowed to prompt, except these. */
  exempt?: readonly Role[];
  /** For an action on a task: the states that it may be in. */
  states?: readonly TaskState[];
  /** It must wait until no turn is running in the task's worktree. */
  needsRest?: boolean;
}

const OWNERS = ["owner", "bot-owner", "manager"] as const;

const forMembers = { who: ["member"] } as const;
const forMembersAndApprovers = { who: ["member", "approver"], exempt: ["approver"] } as const;
const forApprovers = { who: ["approver"], exempt: ["approver"] } as const;
const forOwners = { who: OWNERS } as const;
/** For what starts no agent's work, so that a server can be kept tidy by people who may not prompt. */
const forOwnersAndModerators = { who: OWNERS, exempt: ["manager"] } as const;
const forBotOwners = { who: ["bot-owner"] } as const;

const withFiles = { states: ["open", "proposed"], needsRest: true } as const;

/** Who may do what, and when. Every command and button names its rows, and the dispatcher holds it to them. */
export const ACTIONS = {
  "help.view": { deed: "see the help", who: ["member", "approver", "manager"], exempt: ["approver", "manager"] },
  "list.page": { deed: "turn a list's pages", who: ["recipient"], exempt: ["approver", "manager"] },

  "session.spawn": { deed: "start a session or a task", ...forMembers },
  "session.view": { deed: "read a session", ...forMembers },
  "session.search": { deed: "search", ...forMembers },
  "session.send": { deed: "write to a session", ...forMembers },
  "session.continue": { deed: "continue an interrupted turn", ...forMembers },
  "session.stop": { deed: "stop a turn", ...forMembers },
  "session.resume": { deed: "resume a session that has no thread", ...forMembers },
  "session.move": { deed: "move a session out of its thread or into private", ...forOwners },
  "session.unbind": { deed: "unbind a thread", ...forOwnersAndModerators },
  "session.close": { deed: "close a session", ...forOwners },
  "session.reset": { deed: "reset a session", ...forOwners },
  "session.model": { deed: "change a session's model", ...forOwners },
  "session.queue": { deed: "change a session's queue mode", ...forOwners },
  "session.delete": { deed: "delete a session", ...forOwnersAndModerators },

  "transfer.offer": { deed: "hand a session over", ...forOwnersAndModerators },
  "transfer.accept": { deed: "accept a transfer", who: ["recipient"] },
  "transfer.decline": { deed: "call off a transfer", who: [...OWNERS, "recipient"], exempt: ["manager"] },

  "timer.thread": { deed: "set a thread's timers", ...forOwnersAndModerators },
  "timer.default": { deed: "set a channel's or a server's timers", who: ["manager"], exempt: ["manager"] },
  "timer.extend": { deed: "raise the max-age that a thread inherits", who: ["manager"], exempt: ["manager"] },
  "timer.extend-dm": { deed: "raise the max-age that a DM inherits", ...forBotOwners },

  "agent.view": { deed: "check the coding agents and list their sessions", ...forMembers },
  "agent.mode": { deed: "change a coding agent's mode", who: [...OWNERS, "named-approver"], exempt: ["approver"] },
  "agent.loosen": { deed: "choose a mode that asks less", ...forApprovers },
  "agent.command": { deed: "run a coding agent's own commands", ...forOwners },
  "agent.take-conversation": { deed: "resume a conversation as a new session", who: ["owner", "bot-owner"] },
  "agent.terminal": { deed: "take a coding agent to a terminal", ...forOwners },

  "question.answer": { deed: "answer an agent's question", ...forMembersAndApprovers },
  "approval.answer": { deed: "answer an approval", ...forApprovers },

  "plan.require": {
    deed: "have a task plan first",
    ...forMembers,
    states: ["preparing", "open", "proposed", "merged"],
  },
  "plan.approve": { deed: "approve a plan", who: ["owner", "approver"], exempt: ["approver"] },

  "task.retry-setup": { deed: "try a failed set-up again", ...forMembers, states: ["preparing"], needsRest: true },
  "task.diff": { deed: "read a diff", ...forMembers, states: ["preparing", "waiting", "open", "shipping", "proposed"] },
  "task.check": { deed: "run the check", ...forMembers, ...withFiles },
  "task.stop-check": { deed: "stop the check", ...forMembers },
  "task.fix-base": { deed: "start a task that fixes a failing base", ...forMembers, states: ["open", "proposed"] },
  "task.undo": { deed: "undo a turn", who: [...OWNERS, "author"], ...withFiles },
  "task.redo": { deed: "redo a turn", who: [...OWNERS, "author"], ...withFiles },
  "task.update": { deed: "update a task", ...forOwners, ...withFiles },
  "task.hand-over": {
    deed: "give a task to another agent",
    ...forOwners,
    states: ["preparing", "waiting", "open", "proposed", "merged"],
    needsRest: true,
  },
  "task.leave-chain": {
    deed: "part a task from the one that it follows",
    ...forOwners,
    states: ["preparing", "waiting", "open"],
    needsRest: true,
  },
  "task.discard": {
    deed: "discard a task",
    ...forOwners,
    states: ["preparing", "waiting", "open", "proposed", "merged", "discarded"],
  },
  "task.restore": { deed: "restore a task", ...forOwners, states: ["discarded"] },
  "task.ship": { deed: "ship a change", ...forApprovers, ...withFiles },
  "task.revert": { deed: "revert a merged change", ...forApprovers },

  "pull-request.merge": { deed: "merge a pull request", ...forApprovers, states: ["proposed"], needsRest: true },
  "pull-request.resolve": {
    deed: "resolve a pull request's conflict",
    ...forOwners,
    states: ["proposed"],
    needsRest: true,
  },
  "pull-request.pass-on": { deed: "pass a comment on", ...forMembers },

  "review.start": { deed: "ask for a review", ...forMembers, ...withFiles },
  "review.stop": { deed: "stop a review", ...forMembers },
  "review.send": { deed: "send a review's findings", ...forMembers },

  "race.start": { deed: "start a race", ...forMembers },
  "race.stop": { deed: "stop a race's turns", ...forMembers },
  "race.keep": { deed: "decide a race", ...forOwners },

  "schedule.add": { deed: "add a schedule", ...forMembers },
  "schedule.list": { deed: "list schedules", ...forMembers },
  "schedule.pause": { deed: "pause a schedule", ...forOwners },
  "schedule.resume": { deed: "resume a schedule", ...forOwners },
  "schedule.remove": { deed: "remove a schedule", ...forOwners },

  "rule.list": { deed: "list standing rules", ...forMembersAndApprovers },
  "rule.remove": { deed: "remove a standing rule", who: OWNERS, exempt: ["approver"] },
  "sandbox.allow-host": { deed: "allow a host", ...forBotOwners },
  "sandbox.run-unconfined": { deed: "choose to run unconfined", ...forBotOwners },

  "project.list": { deed: "list projects", ...forMembers },
  "project.add": { deed: "add or change a project", ...forBotOwners },
  "project.try": { deed: "try a project's commands", ...forBotOwners },
  "project.remove": { deed: "remove a project", ...forBotOwners },

  "usage.view": { deed: "see usage", ...forMembers },
  "audit.view": { deed: "read the audit trail", ...forMembersAndApprovers },
  "access.list": { deed: "see who has access", ...forBotOwners },
  "access.change": { deed: "change who has access", ...forBotOwners },
  "admin.status": { deed: "see Bobbin's status", ...forBotOwners },
  "admin.reload": { deed: "reload the settings", ...forBotOwners },
} as const satisfies Record<string, ActionRule>;

export type ActionName = keyof typeof ACTIONS;

/** The row of a command or a button. With several, each use needs some of them. */
export type Does = ActionName | readonly [ActionName, ...ActionName[]];

export const namesIn = (does: Does): readonly [ActionName, ...ActionName[]] =>
  typeof does === "string" ? [does] : does;
