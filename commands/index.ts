import type { Command } from "../src/discord/interactions/command.ts";
import { acp } from "./acp/index.ts";
import { focus } from "./focus.ts";
import { session } from "./session/index.ts";
import { stop } from "./stop.ts";
import { subagents } from "./subagents/index.ts";
import { tasks } from "./tasks/board.ts";
import { tools } from "./tools.ts";
import { unfocus } from "./unfocus.ts";

/** The commands that belong to no feature. */
export const COMMANDS: Command[] = [subagents, acp, session, focus, unfocus, stop, tools, tasks];
