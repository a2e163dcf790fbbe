import type { Group } from "../../src/discord/interactions/command.ts";
import { cancel } from "./cancel.ts";
import { close } from "./close.ts";
import { command } from "./command.ts";
import { doctor } from "./doctor.ts";
import { sessions } from "./sessions.ts";
import { mode, model } from "./settings.ts";
import { spawn } from "./spawn.ts";
import { status } from "./status.ts";
import { terminal } from "./terminal.ts";

export const acp: Group = {
  name: "acp",
  description: "Start and manage coding agents",
  usedIn: "coding-agent",
  actions: [spawn, status, cancel, close, model, mode, command, terminal, sessions, doctor],
};
