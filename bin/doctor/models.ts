import { SECOND, systemClock } from "../../src/base/clock.ts";
import { count, quote } from "../../src/base/text.ts";
import { type Agent, allAgents } from "../../src/config/agents.ts";
import { modelChain, NO_MODEL, providerOf } from "../../src/config/providers.ts";
import type { Settings } from "../../src/config/settings.ts";
import { type Model, openModel } from "../../src/runtimes/native/model.ts";
import { callModel } from "../../src/runtimes/native/model-call.ts";
import { ModelError } from "../../src/runtimes/native/model-error.ts";
import { factsOf } from "../../src/runtimes/native/model-facts.ts";
import { capCeiling, resultCap } from "../../src/runtimes/native/result-cap.ts";
import { tryToolCall } from "../../src/runtimes/native/trial-call.ts";
import { type Finding, type Findings, fail, failureOf, ok, skip, warn } from "./finding.ts";

/** The fewest that every provider accepts. */
const REPLY_TOKENS = 16;

interface Trial {
  seconds: number;
  /** What the model has shown by passing. */
  passed: string;
  run(model: Model, signal: AbortSignal): Promise<unknown>;
}

const ONE_WORD: Trial = {
  seconds: 30,
  passed: "answers",
  run: (model, signal) =>
    callModel(
      { ...model, maxTokens: REPLY_TOKENS },
      { prompt: [{ role: "user", content: [{ type: "text", text: "Reply with the word ok." }] }] },
      { clock: systemClock, signal },
    ),
};

const TOOL_CALL: Trial = {
  seconds: 120,
  passed: "calls a tool, and answers from its result",
  run: (model, signal) => tryToolCall(model, systemClock, signal),
};

/** Only a real request shows that the address, the key and the model's name are all right. */
export async function* checkModels(settings: Settings, isLive: boolean): Findings {
  const names = new Set(allAgents(settings).flatMap(modelsOf));
  if (names.size === 0) return yield warn(`${NO_MODEL} Until then only coding agents work.`);
  const trial = isLive ? TOOL_CALL : ONE_WORD;
  const checks = [...names].map((name) =>
    openModel(settings, name)
      .then((model) => tryModel(model, trial))
      .catch(failureOf),
  );
  for (const check of checks) yield await check;
}

function modelsOf({ models, subagents }: Agent): string[] {
  return [...new Set([...models, ...modelChain(subagents.model)])];
}

async function tryModel(model: Model, { seconds, passed, run }: Trial): Promise<Finding> {
  const name = quote(model.name);
  const signal = AbortSignal.timeout(seconds * SECOND);
  try {
    await run(model, signal);
  } catch (error) {
    if (error instanceof ModelError && error.kind === "busy") {
      return fail(`${error.message} Try again later. If it stays, check the account's rate limits.`);
    }
    if (!signal.aborted) throw error;
    return fail(
      `${name} did not answer in ${seconds} seconds. Check that ${new URL(model.provider.baseUrl).host} is up.`,
    );
  }
  const isPriced = model.priceOf({ input: 1, output: 1, cacheRead: 0, cacheWrite: 0 }) !== undefined;
  return ok(
    `${name} ${passed}.${isPriced ? "" : " Its price is unknown, so budgets use a fallback price until you set its `cost`."}`,
  );
}

export async function* checkCaps(settings: Settings): Findings {
  for (const agent of allAgents(settings)) {
    const models = modelsOf(agent);
    if (models.length === 0) yield skip(`${quote(agent.id)} has no model.`);
    for (const model of models) yield await checkCap(settings, agent, model).catch(failureOf);
  }
}

async function checkCap(settings: Settings, { id, contextLimits }: Agent, model: string): Promise<Finding> {
  const { window } = await factsOf(providerOf(settings, model), model);
  const explicit = contextLimits.toolResultMaxChars;
  const cap = resultCap(window, explicit);
  const facts = `${quote(id)} on ${quote(model)}: ${count(cap, "character")}, for a window of ${count(window, "token")}`;
  if (explicit === undefined) return ok(`${facts} (automatic).`);
  if (explicit > capCeiling(window)) {
    return warn(`${facts}. toolResultMaxChars ${explicit} has no effect above 30% of the window. Lower or unset it.`);
  }
  const automatic = resultCap(window, undefined);
  if (explicit >= automatic) return ok(`${facts} (toolResultMaxChars).`);
  return warn(
    `${facts}. toolResultMaxChars is below the automatic ${count(automatic, "character")}. Raise or unset it.`,
  );
}
