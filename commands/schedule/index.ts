import type { Group } from "../../src/discord/interactions/command.ts";
import { add } from "./add.ts";
import { list } from "./list.ts";
import { pause } from "./pause.ts";
import { remove } from "./remove.ts";
import { resume } from "./resume.ts";

export const schedule: Group = {
  name: "schedule",
  description: "Run tasks on a schedule",
  actions: [add, list, pause, resume, remove],
};
