import type { ToolCallUpdate } from "@agentclientprotocol/sdk";
import { z } from "zod";
import type { CommandRequest } from "../../domain/command-approval.ts";
import { BUILT_IN } from "./built-in.ts";
import { commandOf } from "./tool-calls.ts";

const folderInput = z.object({ cwd: z.string().optional(), workdir: z.string().optional() }).catch({});

/** Undefined for a call that is not simply a shell command. */
export function commandRequestOf(call: ToolCallUpdate, harness = ""): Omit<CommandRequest, "ask"> | undefined {
  if (call.kind !== "execute" || call.content?.some(({ type }) => type === "diff")) return undefined;
  const title = "Run a command";
  const line = commandOf(call);
  const { cwd, workdir } = folderInput.parse(call.rawInput);
  if (line) return { title, line, cwd: cwd ?? workdir };
  if (!call.title || call.rawInput) return undefined;
  return { title, line: call.title, isUncertain: !BUILT_IN.get(harness)?.titleIsCommand };
}
