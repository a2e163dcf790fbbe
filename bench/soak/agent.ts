import { setTimeout as delay } from "node:timers/promises";
import type { ModelRequest, ModelStep } from "../../playground/scripted-model.ts";

export const COMMAND_LOG = "commands.log";
/** What a message can ask for, each as often as it is to be picked. */
export const WISHES = ["answer", "answer", "answer", "answer", "answer", "stream", "stream", "run", "run", "delegate"];

const STREAM_MS = 750;

const allIn = (text: string, pattern: RegExp): string[] => [...text.matchAll(pattern)].map(([, found = ""]) => found);

/** The model's part. Each reply names what it answers, so a thread's text alone shows what was lost or repeated. */
export class Agent {
  /** For each thread's name, the children whose spawn was accepted. */
  readonly children = new Map<string, Set<string>>();
  #commands = 0;

  reply({ prompt, last }: ModelRequest): ModelStep {
    if (prompt.startsWith("[Subagent Task]")) return { text: "Ready." };
    const heard = allIn(prompt, /^Session: \S*:(\w+)[\w-]* /gm);
    const asked = [...prompt.matchAll(/^(t\d+) (m\d+) (\w+)$/gm)].map(([, thread = "", id, wish]) => ({
      thread,
      id,
      wish,
    }));
    const wants = (wish: string): boolean => asked.some((message) => message.wish === wish);

    if (last.role === "user" && wants("delegate")) {
      return { calls: [{ name: "sessions_spawn", input: { task: "Say that you are ready." } }] };
    }
    if (last.role === "user" && wants("run")) {
      return { calls: [{ name: "exec", input: { command: `echo ${++this.#commands} >> ${COMMAND_LOG}; sleep 0.3` } }] };
    }
    const [child] = allIn(last.text, /"childSessionKey":"[^"]*:(\w+)[\w-]*"/g);
    const thread = asked[0]?.thread;
    if (child && thread) this.children.set(thread, (this.children.get(thread) ?? new Set<string>()).add(child));

    const pieces = ["Re:", ...asked.map(({ id }) => ` ${id}`), ...heard.map((id) => ` child-${id}`), " (end)"];
    return { text: wants("stream") ? slowly(pieces) : pieces.join("") };
  }
}

async function* slowly(pieces: string[]): AsyncGenerator<string> {
  for (const piece of pieces) {
    yield piece;
    await delay(STREAM_MS / pieces.length);
  }
}
