import type { Command } from "../src/discord/interactions/command.ts";
import { acp } from "./acp/index.ts";
import { focus } from "./focus.ts";
import { schedule } from "./schedule/index.ts";
import { session } from "./session/index.ts";
import { stop } from "./stop.ts";
import { subagents } from "./subagents/index.ts";
import { tasks } from "./tasks.ts";
import { tools } from "./tools.ts";
import { unfocus } from "./unfocus.ts";
import { usage } from "./usage.ts";

export const COMMANDS: Command[] = [subagents, acp, session, focus, unfocus, stop, tools, tasks, schedule, usage];
