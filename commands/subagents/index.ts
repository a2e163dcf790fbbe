import type { Group } from "../../src/discord/interactions/command.ts";
import { info } from "./info.ts";
import { kill } from "./kill.ts";
import { list } from "./list.ts";
import { log } from "./log.ts";
import { send, steer } from "./send.ts";
import { spawn } from "./spawn.ts";

export const subagents: Group = {
  name: "subagents",
  description: "Start and manage sub-agents",
  actions: [spawn, list, info, log, send, steer, kill],
};
