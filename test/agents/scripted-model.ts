import { type ChatCompletionRequest, type ChatMessage, type FixtureResponse, LLMock } from "@copilotkit/aimock";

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

function answer({ messages, tools = [] }: ChatCompletionRequest): FixtureResponse {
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
  if (word !== "run" && word !== "do") return { content: `Said: ${rest}` };
  if (messages.slice(index).some((message) => message.role === "tool")) return { content: "The command is over." };
  // With no sandbox of its own, codex refuses a request to leave it.
  const input = word === "do" && shell[0] === "exec_command" ? { cmd: rest } : shell[1](rest);
  return { toolCalls: [{ name: shell[0], arguments: JSON.stringify(input) }] };
}

/**
 * A model on loopback, in every agent's wire format, that obeys the last order in the conversation:
 * `[[say words]]`, `[[run command]]`, `[[do command]]` for a confined agent,
 * or `[[recall]]`, which lists what it was told to say.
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
