import { cancel, isCancel, password } from "@clack/prompts";
import { unquote } from "../../src/base/text.ts";

const INTERRUPTED = 130;

/** Files are written only after the last question, so Ctrl-C has nothing to undo. */
export async function answerTo<T>(question: Promise<T>): Promise<Exclude<T, symbol>> {
  const answer = await question;
  if (!isCancel(answer)) return answer as Exclude<T, symbol>;
  cancel("Set-up stopped. Nothing was written.");
  process.exit(INTERRUPTED);
}

/** Returns text that can stand in `.env` without quotes. */
export async function askSecret(message: string): Promise<string> {
  const tidy = (typed = ""): string => unquote(typed).replace(/^(Bot\s+|[A-Z_]+=(?=\w))/, "");
  const validate = (typed?: string): string | undefined =>
    /^[\w.:+/=-]+$/.test(tidy(typed)) ? undefined : "Paste all of it, and nothing else. It has no spaces.";
  return tidy(await answerTo(password({ message, validate, clearOnError: true })));
}
