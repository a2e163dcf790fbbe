import type { Group } from "../../src/discord/interactions/command.ts";
import { model } from "./model.ts";
import { queue } from "./queue.ts";
import { reset } from "./reset.ts";
import { status } from "./status.ts";
import { idle, maxAge } from "./timers.ts";

export const session: Group = {
  name: "session",
  description: "Look at or tune the session here",
  actions: [idle, maxAge, status, model, queue, reset],
};
