import { z } from "zod";
import { SECOND } from "../../base/clock.ts";
import { Refusal } from "../../base/errors.ts";
import { unlessAborted, within } from "../../base/waiting.ts";
import type { BackgroundCommand } from "../../workspace/processes/background.ts";
import { defineTool, type ToolOutput } from "../tool.ts";

const LONGEST_WAIT_SECONDS = 600;

export const processTool = defineTool({
  name: "process",
  group: "runtime",
  profiles: ["coding"],
  description: "Manage your background commands. poll gives new output, log all that is kept, write sends to stdin.",
  input: z.object({
    action: z.enum(["list", "poll", "log", "write", "kill"]),
    id: z.string().optional(),
    timeout: z.number().min(0).optional().describe("poll: seconds to wait for its end"),
    data: z.string().optional(),
    eof: z.boolean().optional().describe("write: then close stdin"),
  }),
  subject: ({ action, id }) => `${action} ${id ?? ""}`.trim(),
  async run({ action, id, timeout, data = "", eof }, { processes, turn, clock }) {
    const owner = turn.session.key;
    if (action === "list") {
      const lines = processes.background.list(owner).map((entry) => `${entry.id} [${stateOf(entry)}] ${entry.title}`);
      return { text: lines.join("\n") || "No background commands." };
    }
    if (!id) throw new Refusal(`${action} needs the id that exec gave.`);
    const entry = processes.background.get(owner, id.trim());
    const { command } = entry;
    switch (action) {
      case "log":
        return report(entry, 0);
      case "poll":
        if (timeout) {
          await within(
            clock,
            Math.min(timeout, LONGEST_WAIT_SECONDS) * SECOND,
            unlessAborted(command.ended, turn.signal),
          );
        }
        return report(entry, entry.seen);
      case "write":
        command.write(data);
        if (eof) command.closeInput();
        return { text: "Sent." };
      case "kill":
        command.stop("killed");
        await command.ended;
        return report(entry, entry.seen);
    }
  },
});

function stateOf({ command }: BackgroundCommand): string {
  return command.end?.summary ?? "running";
}

function report(entry: BackgroundCommand, from: number): ToolOutput {
  const output = entry.command.output.since(from).trimEnd();
  entry.seen = entry.command.output.length;
  return { text: `${output || "(no new output)"}\n[${stateOf(entry)}]` };
}
