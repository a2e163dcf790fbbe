import { PHONE_LINE } from "../../config/session-facts.ts";
import type { Intro } from "../../domain/post.ts";
import { plain } from "../markdown/escape.ts";
import { quiet } from "./message.ts";

const READY = " is ready. Write to it here.";

export function introText({ name, task, facts, line, notes = [] }: Intro): string {
  if (line) return [quiet(line, !task && "Write here to start."), ...notes.map((note) => quiet(note))].join("\n");
  return [
    task
      ? `**Task:** ${plain(task, PHONE_LINE - "Task: ".length)}`
      : `**${plain(name, PHONE_LINE - READY.length)}**${READY}`,
    ...facts.map(([label, value]) => quiet(`${label}: ${value}`)),
  ].join("\n");
}
