import type { Intro } from "../../sessions/posts.ts";
import { plain } from "../markdown/escape.ts";
import { quiet } from "./message.ts";

const TASK_CHARS = 700;

export function introText({ name, task, facts }: Intro): string {
  return [
    task ? `**Task:** ${plain(task, TASK_CHARS)}` : `**${plain(name)}** is ready. What you write here goes to it.`,
    ...facts.map(([label, value]) => quiet(`${label}: ${value}`)),
  ].join("\n");
}
