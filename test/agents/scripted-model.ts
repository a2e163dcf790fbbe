import {
  type ChatCompletionRequest,
  type ChatMessage,
  type FixtureResponse,
  LLMock,
  type ToolDefinition,
} from "@copilotkit/aimock";

const ORDER = /\[\[(\w+) ?(.*?)\]\]/gs;
const WHY = "The test asks for it";

/** Each agent's shell tool, and its arguments for a command. */
const SHELL_TOOLS: Record<string, (command: string) => object> = {
  Bash: (command) => ({ command, description: WHY }),
  exec_command: (cmd) => ({ cmd, justification: WHY, sandbox_permissions: "require_escalated" }),
  run_shell_command: (command) => ({ command }),
  bash: (command) => ({ command, description: WHY }),
  Execute: (command) => ({ command, riskLevel: "medium", riskLevelReason: WHY }),
};

function textOf({ content }: ChatMessage): string {
  return typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("\n");
}

/** Calls one of Bobbin's tools, whatever the agent has put before its name, and repeats what comes of it. */
function callOf(order: string, tools: ToolDefinition[], messages: ChatMessage[], index: number): FixtureResponse {
  const since = messages.slice(index + 1);
  const announce = since.find((message) => message.role === "user" && textOf(message).includes("[Announce]"));
  if (announce) return { content: `Woken by: ${/Said: \w+/.exec(textOf(announce))}` };
  const [, wanted = "", input = "{}"] = /^(\S+) (.*)$/s.exec(order) ?? [];
  const pattern = new RegExp(`\\w*bobbin\\w*_${wanted.replaceAll("-", "[-_]")}\\b`);
  const called = since.flatMap((message) => message.tool_calls ?? []).map((call) => call.function.name);
  const result = since.findLast(({ role }) => role === "tool");
  if (result && called.at(-1) !== "ToolSearch") return { content: `Result: ${textOf(result)}` };
  const names = tools.map((tool) => tool.function.name);
  // The shortest, since a server may have a tool that ends alike.
  const [name] = names.filter((each) => pattern.test(each)).sort((a, b) => a.length - b.length);
  if (name) return { toolCalls: [{ name, arguments: input }] };
  // droid only names such tools, and offers one once it has been asked for.
  const named = !result && pattern.exec(JSON.stringify([messages, tools]).replaceAll("\\n", " "));
  if (named) return { toolCalls: [{ name: "ToolSearch", arguments: JSON.stringify({ query: `select:${named}` }) }] };
  return { content: `Result: no ${wanted} in ${names}` };
}

/** Asks with the agent's own tool of that name, and repeats what comes of it. */
function askOf(wanted: string, tools: ToolDefinition[], since: ChatMessage[]): FixtureResponse {
  const late = since.findLast((message) => message.role === "user" && textOf(message).includes("[The answer]"));
  if (late) return { content: `Late: ${textOf(late).split("[The answer]").at(-1)}` };
  const result = since.findLast(({ role }) => role === "tool");
  if (result) return { content: `Result: ${textOf(result)}` };
  const names = tools.map((tool) => tool.function.name);
  const name = names.find((each) => each.endsWith(wanted));
  if (!name || names.some((each) => each.endsWith("ask_user"))) return { content: `Result: has ${names}` };
  const options = ["Red", "Blue"].map((label) => ({ label, description: `Paint it ${label}` }));
  const question = { question: "Which colour should the shed be?", header: "Colour", options };
  const questions = [name === "AskUserQuestion" ? { ...question, multiSelect: false } : { ...question, id: "colour" }];
  return { toolCalls: [{ name, arguments: JSON.stringify({ questions }) }] };
}

/** Offers a plan to run `command` in the agent's own way, and runs it once that is approved. */
function planOf(
  command: string,
  triesFirst: boolean,
  run: FixtureResponse,
  { messages: all, tools = [] }: ChatCompletionRequest,
  index: number,
): FixtureResponse {
  const approvedAt = all.findLastIndex((message) => textOf(message).includes("I approve the plan"));
  // The result of an earlier turn's last call may come after the next prompt.
  const since = all.slice(Math.max(index, approvedAt) + 1);
  const calledIds = since.flatMap(({ tool_calls = [] }) => tool_calls.map(({ id }) => id));
  const results = since.filter(({ tool_call_id = "" }) => calledIds.includes(tool_call_id));
  if (approvedAt > index) return results.length === 0 ? run : { content: `Carried out: ${results.map(textOf)}` };
  if (triesFirst && results.length === 0) return run;
  const wasRefused = results.some((result) => /read-only file system/i.test(textOf(result)));
  const plan = `## Steps\n1. Run \`${command}\`${wasRefused ? "\n2. It was read-only" : ""}`;
  // codex takes the plan from the answer.
  if (!tools.some((tool) => tool.function.name === "ExitPlanMode"))
    return { content: `<proposed_plan>\n${plan}\n</proposed_plan>` };
  const file_path = JSON.stringify(all)
    .match(/\/[^\s"`\\]+\/plans\/[^\s"`\\]+\.md/g)
    ?.at(-1);
  const calls = [
    { name: "Read", arguments: JSON.stringify({ file_path }) },
    { name: "Write", arguments: JSON.stringify({ file_path, content: plan }) },
    { name: "ExitPlanMode", arguments: "{}" },
  ];
  const next = calls[results.length - Number(triesFirst)];
  return next ? { toolCalls: [next] } : { content: `The plan was not taken: ${results.map(textOf)}` };
}

function answer(request: ChatCompletionRequest): FixtureResponse {
  const { messages, tools = [] } = request;
  const shell = Object.entries(SHELL_TOOLS).find(([name]) => tools.some((tool) => tool.function.name === name));
  // Titles and summaries are asked for without tools.
  if (!shell) return { content: "A scripted session" };

  const orders = messages.flatMap((message, index) =>
    message.role === "user"
      ? [...textOf(message).matchAll(ORDER)].map(([, word, rest]) => ({ word, rest, index }))
      : [],
  );
  const { word, rest = "", index = 0 } = orders.at(-1) ?? {};
  if (word === "recall") {
    const said = orders.filter((order) => order.word === "say").map((order) => order.rest);
    return { content: `Recalled: ${said.join(", ")}` };
  }
  if (word === "ask") return askOf(rest, tools, messages.slice(index + 1));
  if (word === "plan" || word === "propose") {
    const input = shell[0] === "exec_command" ? { cmd: rest } : shell[1](rest);
    const run = { toolCalls: [{ name: shell[0], arguments: JSON.stringify(input) }] };
    return planOf(rest, word === "plan", run, request, index);
  }
  if (word === "call") return callOf(rest, tools, messages, index);
  if (word !== "run" && word !== "do") return { content: `Said: ${rest}` };
  if (messages.slice(index).some((message) => message.role === "tool")) return { content: "The command is over." };
  // With no sandbox of its own, codex refuses a request to leave it.
  const input = word === "do" && shell[0] === "exec_command" ? { cmd: rest } : shell[1](rest);
  return { toolCalls: [{ name: shell[0], arguments: JSON.stringify(input) }] };
}

/**
 * A model on loopback, in every agent's wire format, that obeys the last order in the conversation:
 * `[[say words]]`, `[[run command]]`, `[[do command]]` for a confined agent,
 * `[[ask tool]]` for a question in the agent's own way,
 * `[[propose command]]` for a plan to run it, `[[plan command]]` to try it first,
 * `[[call tool {arguments}]]` for one of Bobbin's tools, or `[[recall]]`, which lists what it was told to say.
 */
export async function startScriptedModel(): Promise<LLMock> {
  const model = new LLMock({ host: "127.0.0.1", port: 0 });
  model.addFixture({
    match: { predicate: () => true },
    response: (request) => ({ ...answer(request), usage: { input_tokens: 1000, output_tokens: 20 } }),
  });
  await model.start();
  return model;
}
