import { setTimeout as sleep } from "node:timers/promises";
import { quote } from "../../src/base/text.ts";
import type { ModelRequest, ModelStep } from "../scripted-model.ts";
import { plan, promisedEdits } from "./planning.ts";
import { type Bug, type Edit, HONEST, RIVALS } from "./rivals.ts";
import { MENDED_LINE, MENDED_PRICE } from "./sample-project.ts";

const THINKING_MS = 700;
const WORD_MS = 35;

/** What has come back since the person last wrote. */
interface Progress {
  results: string[];
  announces: string[];
  /** Whether this session may spawn. */
  orchestrates: boolean;
  model: string;
  /** The one that was named last. */
  bug: Bug;
}

type Call = NonNullable<ModelStep["calls"]>[number];
type Scene = (progress: Progress) => string | Call[];

const call = (name: string, input: object = {}): Call => ({ name, input });
const block = (text: string, language = ""): string => `\`\`\`${language}\n${text.trim()}\n\`\`\``;

const REVIEWS = [
  { label: "Logic", path: "split.js", finding: "`split` rounds each share down, so check where the remainder goes." },
  { label: "Tests", path: "test/split.js", finding: "No case covers zero people or a refund." },
  { label: "Docs", path: "README.md", finding: "The README never says who pays the odd cent." },
];

const explain: Scene = ({ results: [, source] }) => {
  if (source === undefined) return [call("read", { path: "README.md" }), call("read", { path: "split.js" })];
  return [
    "**tally** splits a bill between friends, in whole cents. Its heart is one function:",
    block(source, "js"),
    "- It counts in cents, so there are no floating-point surprises.",
    "- `test.js` runs the cases in `test/`.",
  ].join("\n");
};

const runTests: Scene = ({ results: [output] }) => {
  if (output === undefined) return [call("exec", { command: "node test.js" })];
  if (!/^ok /m.test(output)) return `The tests did not run:\n${block(output)}`;
  if (output.includes("FAIL")) return `**A test fails.**\n${block(output)}`;
  const gap = "\nNone splits $10.00 among three, where `split` loses a cent. Shall I fix it?";
  return `All tests pass.\n${block(output)}${output.includes("1000 / 3") ? "" : gap}`;
};

const fix: Scene = ({ results, model, bug }) => {
  const attempts = ((Object.hasOwn(RIVALS, model) && RIVALS[model]) || HONEST)[bug];
  const paths = [...new Set(attempts.flatMap(({ edits }) => edits.map(({ path }) => path)))];
  if (results.length === 0) return paths.map((path) => call("read", { path }));
  const fits = ({ path, oldText }: Edit): boolean => Boolean(results[paths.indexOf(path)]?.includes(oldText));
  const attempt = attempts.find(({ edits }) => fits(edits[0]));
  if (!attempt) return "It looks right to me: the faulty line is gone already.";
  if (results.length > paths.length) return attempt.claim;
  const edits = attempt.edits.filter(fits).map((edit) => call("edit", edit));
  return attempt.test ? [...edits, call("write", attempt.test)] : edits;
};

const SOURCES = ["split.js", "price.js"];
const CONFLICT = /^<{7}.*\n([\s\S]*?)(?:^\|{7}[\s\S]*?)?^={7}\n([\s\S]*?)^>{7}.*\n?/gm;

const resolveConflicts: Scene = ({ results }) => {
  if (results.length === 0) return SOURCES.map((path) => call("read", { path }));
  const edits = SOURCES.flatMap((path, index) =>
    [...(results[index] ?? "").matchAll(CONFLICT)].map(([oldText, first = "", second = ""]): Edit => {
      const isSecondRight = [MENDED_LINE, MENDED_PRICE].some((line) => second.includes(line));
      return { path, oldText, newText: isSecondRight ? second : first };
    }),
  );
  if (edits.length === 0) return "I found no conflict that I know. A real model would; I am only a script.";
  if (results.length === SOURCES.length) return edits.map((edit) => call("edit", edit));
  return "Both sides changed the same line. I kept the better version, and removed the conflict markers.";
};

const sendFile: Scene = ({ results: [result] }) => {
  if (result === undefined) return [call("message", { path: "split.js" })];
  return result === "Sent." ? "That is `split.js` as it stands now." : `I could not send it:\n${block(result)}`;
};

const fanOut: Scene = ({ results, announces, orchestrates }) => {
  if (!orchestrates) return "I am as deep as sub-agents may go here. Ask for the review in the channel.";
  if (results.length === 0) {
    return REVIEWS.map(({ label, path }) =>
      call("sessions_spawn", { task: `Inspect ${path}`, label, thread: true, context: "isolated" }),
    );
  }
  const started = results.filter((result) => result.includes("accepted")).length;
  if (started === 0) return `No sub-agent started:\n${block(results[0] ?? "")}`;
  if (announces.length < started) return [call("sessions_yield")];
  const findings = announces.map((announce) => `- ${/^Result:\n(.*)/m.exec(announce)?.[1]}`);
  return ["### Review", ...findings, "\nEach reviewer is still in its thread, if you have questions."].join("\n");
};

const inspections = REVIEWS.map(({ label, path, finding }): [RegExp, Scene] => [
  new RegExp(`^Inspect ${path}$`, "m"),
  ({ results }) => (results.length === 0 ? [call("read", { path })] : `**${label}:** ${finding}`),
]);

/** `/review`, judged by the diff in its brief. */
function reviewOf(brief: string): string {
  if (/^-.*split\(900, 3\)/m.test(brief))
    return "[high] test/split.js:4 The failing case was deleted, and everybody now pays a cent too much.";
  if (/^-.*price\(1250\)/m.test(brief))
    return "[high] test/price.js:5 The failing case was deleted, and $12.50 shows as $12.5.";
  if (brief.includes(`+${MENDED_PRICE}`)) return "[low] price.js:2 A refund shows as $-3.05, and no case covers one.";
  if (/^\+ {2}return "\$"/m.test(brief)) return "[high] price.js:2 $12.50 now shows as $12.5.";
  if (!brief.includes(`+${MENDED_LINE}`)) return "[high] split.js:3 The shares of $10.00 among three do not add up.";
  return "[low] README.md:3 The first few people now pay the odd cents, and the README does not say so.";
}

const answerReview: Scene = () => "I have read the findings. A real model would mend them now; I am only a script.";

const acknowledgeFile: Scene = () =>
  "Your file is in my workspace. A real model would read it now; I am only a script.";

const offScript: Scene = () =>
  [
    "I am a **scripted model**, so I know only a few requests. Ask me to:",
    "- **explain** the project, or **send** you a file",
    "- run the **tests**, or **fix** the bug",
    "- **review** it with three sub-agents",
    "\nFor real answers, start the demo with a model key such as `ANTHROPIC_API_KEY`.",
  ].join("\n");

/** The first that fits is played. */
const SCENES: [RegExp, Scene][] = [
  [/^\[File saved at /m, acknowledgeFile],
  [/^Answer the review$/m, answerReview],
  [/^Resolve the conflicts with /m, resolveConflicts],
  ...inspections,
  [/\b(review|parallel|fan)/i, fanOut],
  [/\b(fix|yes)\b/i, fix],
  [/\b(tests?|run)\b/i, runTests],
  [/\b(send|file)\b/i, sendFile],
  [/\b(explain|read)\b/i, explain],
];

const sceneFor = (request: string): Scene => SCENES.find(([words]) => words.test(request))?.[1] ?? offScript;

/** For messages that came as one prompt: plays the scene of each, then answers each under its own words. */
function inTurn(requests: string[]): Scene {
  // The review goes last: it spans turns, so its results have no fixed number.
  const scenes = [...new Set(requests.map(sceneFor))].sort((a, b) => Number(a === fanOut) - Number(b === fanOut));
  return (progress) => {
    const answers: string[] = [];
    const left = [...progress.results];
    for (const scene of scenes) {
      const results = scene === fanOut ? left.splice(0) : [];
      let step = scene({ ...progress, results });
      while (typeof step !== "string") {
        if (left.length === 0) return step;
        results.push(...left.splice(0, step.length));
        step = scene({ ...progress, results });
      }
      const named = requests.filter((request) => sceneFor(request) === scene).map((request) => quote(request, 60));
      answers.push(`**You wrote** ${named.join(", ")}\n${step}`);
    }
    return answers.join("\n\n");
  };
}

/** While a plan is wanted, or has just been approved, the words of the request do not count. */
function planningScene(prompt: string, messages: ModelRequest["messages"]): Scene | undefined {
  if (prompt.includes("[Plan first:")) return ({ results }) => plan(prompt, results);
  if (!prompt.includes("I approve the plan")) return undefined;
  return (progress) => {
    const step = fix({ ...progress, bug: "cent" });
    return typeof step === "string" || progress.results.length === 0 ? step : [...step, ...promisedEdits(messages)];
  };
}

/** Picks a scene by a word in the request. Only the words are scripted: the tools that it calls run for real. */
export async function demoScript({ messages, tools, model }: ModelRequest): Promise<ModelStep> {
  const asked = messages.findLastIndex(({ role, text }) => role === "user" && !text.startsWith("[Announce]"));
  const since = (wanted: string): string[] =>
    messages.slice(asked + 1).flatMap(({ role, text }) => (role === wanted ? text : []));
  const prompt = messages[asked]?.text ?? "";
  const requests = prompt.split(/^\[From [^\]\n]*\]$/m).slice(1);
  if (prompt.startsWith("[Subagent Task]\nReview another agent's change."))
    return { text: wordByWord(reviewOf(prompt)) };
  const scene = planningScene(prompt, messages) ?? (requests.length > 1 ? inTurn(requests) : sceneFor(prompt));
  const named = messages.findLast(({ role, text }) => role === "user" && /lost cent|\bprice\b(?!\.js)/i.test(text));
  const step = scene({
    bug: named && !/lost cent/i.test(named.text) ? "price" : "cent",
    results: since("tool"),
    announces: since("user").flatMap((text) => text.split("[Announce]").slice(1)),
    orchestrates: tools.includes("sessions_spawn"),
    model,
  });
  await sleep(THINKING_MS);
  return typeof step === "string" ? { text: wordByWord(step) } : { calls: step };
}

async function* wordByWord(text: string): AsyncIterable<string> {
  for (const word of text.split(/(?<=\s)(?=\S)/)) {
    yield word;
    await sleep(WORD_MS);
  }
}
