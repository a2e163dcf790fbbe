import { setImmediate } from "node:timers/promises";
import type { PromptResponse } from "@agentclientprotocol/sdk";
import { SECOND } from "../../base/clock.ts";
import { formatDuration } from "../../base/durations.ts";
import { ShuttingDown } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import { unlessAborted, within } from "../../base/waiting.ts";
import type { PromptMessage } from "../../domain/entry.ts";
import { invokedBy } from "../../domain/invocation.ts";
import type { Ending } from "../../domain/run.ts";
import { LimitReached } from "../limit-reached.ts";
import type { Turn } from "../runtime.ts";
import { briefingBlocks, gistBlocks } from "./briefing.ts";
import type { AcpConnection } from "./connection.ts";
import { promptOf } from "./content.ts";
import type { AcpDeps } from "./deps.ts";
import { AgentError, AgentGone, LoginNeeded } from "./failures.ts";
import { logInWithKey } from "./login.ts";
import { hasWorked, messagesAfterParking, messagesStoppedWhileParked } from "./parked-prompt.ts";
import { limitIn } from "./quota.ts";
import { watchSilence } from "./silence.ts";
import { startSteering } from "./steering.ts";
import { undeliveredMessages } from "./undelivered.ts";
import { updateAcp } from "./usage-meter.ts";

const CANCEL_TIME = 5 * SECOND;
const CANCEL_TIME_AT_SHUTDOWN = SECOND;

function endingOf({ process: { name }, denied }: AcpConnection, answer: PromptResponse | undefined): Ending {
  switch (answer?.stopReason) {
    case "max_tokens":
      return { status: "error", reason: `${name} reached its limit of tokens.`, offer: "continue" };
    case "max_turn_requests":
      return { status: "error", reason: `${name} reached its limit of steps for one turn.`, offer: "continue" };
    case "refusal":
      return { status: "error", reason: `${name} refused this request. Try other words.` };
    case "cancelled":
      // Some agents take a denial as the end of the turn.
      return denied
        ? { status: "success" }
        : { status: "error", reason: `${name} gave up the turn.`, offer: "continue" };
    default:
      return { status: "success" };
  }
}

function warnOfMissingServers({ settings }: AcpDeps, connection: AcpConnection): void {
  const { name, harness } = connection.process;
  const hasServers = Object.keys(settings.config.mcp.servers).length > 0;
  if (hasServers && harness.whyNoMcp && !connection.server?.wasAskedForTools)
    connection.warn(`${name} has left out the MCP servers. ${harness.whyNoMcp}`);
}

/** Cancels the prompt, and gives its answer if one comes. */
async function stop(
  { clock }: AcpDeps,
  connection: AcpConnection,
  turn: Turn,
  prompt: Promise<PromptResponse>,
): Promise<PromptResponse | undefined> {
  const { process, relay, sessionId } = connection;
  const atShutdown = turn.signal.reason instanceof ShuttingDown;
  const midTool = relay.tools.unfinished().length > 0;
  await process.noteDescendants();
  process.cancel(sessionId);
  const [outcome] =
    (await within(clock, atShutdown ? CANCEL_TIME_AT_SHUTDOWN : CANCEL_TIME, Promise.allSettled([prompt]))) ?? [];
  // A command can outlive its cancel, and nothing tells its processes from the agent's own.
  if (!outcome || midTool || relay.tools.unfinished().length > 0) await process.end();
  if (!outcome && !atShutdown) {
    await turn.notify(
      `${process.name} did not stop within ${formatDuration(CANCEL_TIME)}, so it was ended. The next message brings it back.`,
    );
  }
  return outcome?.status === "fulfilled" ? outcome.value : undefined;
}

/** An agent takes a command only at the very start of its prompt, so what Bobbin puts above a message is left out. */
async function messagesFor(connection: AcpConnection, turn: Turn): Promise<PromptMessage[]> {
  const goingOn = messagesAfterParking(turn);
  if (goingOn) return goingOn;
  const { messages } = turn;
  const [mail] = turn.mails;
  const name = mail && invokedBy(mail);
  if (!name) return [...messagesStoppedWhileParked(turn), ...undeliveredMessages(turn), ...messages];
  await connection.awaitCommands();
  const command = connection.state.commands.find(({ value }) => value.toLowerCase() === name);
  return messages.map((message) => {
    if (!command || message.mailId !== mail.id) return message;
    const typed = mail.text.trim();
    return {
      ...message,
      text: message.text.slice(message.text.indexOf(typed)).replace(/^\S+/, () => `/${command.value}`),
    };
  });
}

async function limitBehind(
  { clock, settings }: AcpDeps,
  connection: AcpConnection,
  { answer, sentence }: AgentError,
): Promise<LimitReached | undefined> {
  // The SDK does not await its handlers, so what the agent sent just before its error may still be on its way.
  await setImmediate();
  const limit = limitIn(answer, connection.quota, clock.now());
  if (!limit) return undefined;
  await connection.relay.retract(sentence);
  return new LimitReached({ ...limit, text: `It says: ${quote(settings.secrets.hide(sentence))}.` });
}

/** Sends the turn's prompt, and relays the agent's work until it answers or is stopped. */
export async function promptTurn(deps: AcpDeps, connection: AcpConnection, turn: Turn): Promise<Ending> {
  const { process, relay, sessionId, abilities } = connection;
  await unlessAborted(connection.prepare(turn), turn.signal);
  const messages = await messagesFor(connection, turn);
  const { blocks, notice } = await promptOf(deps, messages, { ...abilities, name: process.name });
  if (notice) await turn.notify(notice);
  const briefing = await briefingBlocks(deps, connection, turn);
  // Again, because the wait for a process can be long.
  await turn.beforeModelCall();
  turn.signal.throwIfAborted();

  const { hasHistory, sessionId: storedId } = turn.session.acp ?? {};
  if (storedId !== sessionId) await updateAcp(turn, { sessionId, hasHistory: true, reportedUsd: 0, baselineUsd: 0 });
  else if (!hasHistory) await updateAcp(turn, { hasHistory: true });
  if (turn.session.acp?.hasPlanned) await updateAcp(turn, { hasPlanned: undefined });

  await turn.transcript.append({ kind: "hand-over" });
  // After the hand-over, so that a restart before it sends the briefing with the prompt.
  if (briefing.length > 0) await updateAcp(turn, { briefedIn: sessionId });
  await relay.begin(turn);
  const prompt = process.request((agent) =>
    agent.request("session/prompt", { sessionId, prompt: [...gistBlocks(turn), ...blocks, ...briefing] }),
  );
  const stopSteering = startSteering(deps, connection, turn);
  const stopWatching = watchSilence(deps, connection, turn);
  let answer: PromptResponse | undefined;
  let limit: LimitReached | undefined;
  try {
    answer = await unlessAborted(prompt, turn.signal);
    if (!hasHistory) warnOfMissingServers(deps, connection);
    return endingOf(connection, answer);
  } catch (error) {
    if (turn.signal.aborted) {
      answer = await stop(deps, connection, turn, prompt);
      throw turn.signal.reason;
    }
    if (error instanceof AgentGone) return { status: "error", reason: error.message, offer: "continue" };
    if (error instanceof LoginNeeded) {
      // codex goes on with the key that it saved earlier, until it is told of the present one.
      await unlessAborted(logInWithKey(process, abilities.authMethods), turn.signal).catch((failure: unknown) =>
        deps.log.warn({ err: failure }, "An agent did not take its API key."),
      );
      // Only a new process reads the new login, and this prompt never became a conversation.
      await process.end();
      await updateAcp(turn, { hasHistory });
    }
    limit = error instanceof AgentError ? await limitBehind(deps, connection, error) : undefined;
    throw limit ?? error;
  } finally {
    stopWatching();
    // Both at once, so that what the agent says after its answer is never taken for part of it.
    await Promise.all([stopSteering(), relay.end(turn, answer, turn.signal.aborted || !answer)]);
    // A prompt that was refused at once may not have become a conversation that can be restored.
    if (limit && !hasHistory && !hasWorked(turn.entries)) await updateAcp(turn, { hasHistory });
  }
}
