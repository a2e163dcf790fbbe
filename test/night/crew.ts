import { call } from "../support/bot.ts";

/** Each task's steps, by its name. Every one that works first signs the ledger, which shows what ran twice. */
const STEPS = {
  one: [{ sign: true }, { path: "cart.txt", content: "one\n" }],
  two: [{ sign: true }, { path: "cart.txt", content: "two\n" }],
  three: [{ sign: true }, { path: "tax.txt", content: "three\n" }],
  asks: [{ sign: true }, { question: "Which colour?" }],
  extra: [{ sign: true }, { path: "extra.txt", content: "extra\n" }],
  fails: [{ sign: true }, { path: "fails.txt", content: "wrong\n" }],
  idle: [{ sign: true }],
  late: [{ sign: true }, { path: "late.txt", content: "late\n" }],
};

export const taskOf = ({ messages }) => /job-(\w+)/.exec(messages[0].text)[1];

/** What the model answers. As an agent would, it writes a file again if a restart cut that short. */
export function nextStep(request, ledger) {
  const name = taskOf(request);
  const results = request.messages.filter(({ role }) => role === "tool");
  const done = results.filter(({ text }, index) => index === 0 || !text.includes("Bobbin restarted"));
  const step = STEPS[name][done.length];
  if (!step) return "Done.";
  if (step.sign) return call("exec", { command: `echo ${name} >> ${ledger}` });
  return call(step.question ? "ask_user" : "write", step);
}
