/**
 * An ACP agent on the real SDK that does what its prompt says. In a config:
 *
 *   acp: { agents: { scripted: { command: process.execPath, args: [thisFile, ...flags], env: { SCRIPTED_HOME: dir } } } }
 *
 * It keeps its sessions in SCRIPTED_HOME (default: `.scripted-agent` in its working folder), and appends to
 * `calls.jsonl` there one `{ pid, method, params }` for each call it gets and each process it starts (method `child`).
 *
 * A prompt's `[[word arguments]]` are obeyed in order. A prompt with none is answered `Echo: <the prompt>`.
 *
 *   say TEXT             streams TEXT (`\n` is a line break)
 *   think TEXT           a thought
 *   long N               N characters of text
 *   recall               `Recalled: <all that it was told to say in this session>`
 *   status               `mode=… model=… effort=… cwd=… pid=…`
 *   env NAME             `NAME=<value or unset>`
 *   images               `Images: <media type and bytes of each image in the prompt, or none>`
 *   tool TITLE           a tool that succeeds; `badtool TITLE` fails
 *   rush tool|say N      N tools or texts, as fast as they are taken, or until it is cancelled
 *   chatter              a text and a tool every 20 ms, for ever
 *   plan A, B, C         a plan whose first step is done and whose second is under way
 *   propose [PLAN]       asks to leave its plan mode, as claude does: a refusal ends the turn
 *   run COMMAND          asks (not in mode `auto`), runs it in a shell, says `Ran: <output>` or `Not allowed: <option>`
 *   edit PATH TEXT       asks with a diff, writes the file, says `Edited PATH`
 *   read PATH            asks, says `Read PATH`
 *   tools                `Tools: <those of its first MCP server>`, which it lists once, and again when told of a change
 *   call TOOL [JSON]     asks as codex does, calls that tool, says `Result: <text>` or `Failed: <text>`
 *   giveup               cancels its calls that are under way; `aside WORD …` obeys WORD without waiting for it
 *   withdraw FILE        asks, and takes the request back once FILE exists
 *   ask                  a form with one choice of colour; `form` has six fields of every type; both say the answer
 *   image [BYTES]        sends a PNG; `file NAME TEXT` an embedded file; `link URI` a link
 *   cost USD             adds to its running total and reports it; `tokens IN OUT` goes in the prompt's answer
 *   context TOKENS       reports how much of its window is used
 *   title TEXT, notice TEXT, mode ID     the updates of those names
 *   until FILE           pauses until that exists in SCRIPTED_HOME; `hang` until it is cancelled
 *   later FILE WORD …    ends the turn without WORD, and obeys that once FILE exists
 *   steered              waits for a steering message, and says `Steered: <text>`
 *   daemon               starts a process in a session of its own, and leaves it running
 *   unknown              calls a method that no client has, and says the error's code
 *   stop REASON          ends the turn with that stop reason; `fail TEXT` with an error; `login` with -32000
 *   lapse [STATUS]       this process's login has lapsed: every prompt fails from now on, as codex words it
 *   limit RESET [claude] meets a usage limit, once: the orders after it are obeyed when it is told to go on. RESET is a
 *                        time in milliseconds, `unknown`, `credit` or `burst`. It is worded as by codex, or by claude.
 *                        While SCRIPTED_HOME has a file `limit` with those arguments, every prompt meets it at once
 *   plan-used PERCENT    reports how much of its plan is used
 *   deaf                 ignores cancels, a closed stdin and SIGTERM, and never answers
 *   die                  exits with code 3
 *   junk [LINES], huge, flood            lines that are no JSON; a 40 MB line; 8 MB on stderr
 *
 * `/review INPUT` is its own slash command. Its modes are `default`, `plan` and `auto`, in which it starts.
 *
 * Flags: --load-only, --no-restore, --no-list, --no-images, --no-steering, --legacy (`modes` and `models` in place of
 * config options), --cost-restarts (the total starts from 0 in each process), --needs-login, --mute (never answers
 * `initialize`), --crash (exits at once), --future (another protocol version), --auth=METHOD (needs a
 * login until `authenticate` names METHOD, which refuses a key that holds `wrong`), --drops-mcp (starts
 * its MCP server once a session is open, and the first time hangs up on it, as droid may).
 */
import { spawn } from "node:child_process";
import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { agent, ndJsonStream, RequestError } from "@agentclientprotocol/sdk";

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const CHOICES = { mode: ["default", "plan", "auto"], model: ["small", "large"], effort: ["low", "medium", "high"] };
const OPTIONS = [
  { optionId: "no", name: "No", kind: "reject_once" },
  { optionId: "always", name: "Always", kind: "allow_always" },
  { optionId: "yes", name: "Yes", kind: "allow_once" },
];
const COLOUR = { type: "string", title: "Colour", oneOf: ["red", "blue"].map((c) => ({ const: c, title: c })) };
const EVERY_TYPE = {
  name: { type: "string", title: "Name" },
  age: { type: "integer", title: "Age", minimum: 0 },
  sure: { type: "boolean", title: "Sure" },
  colour: COLOUR,
  tags: { type: "array", title: "Tags", items: { type: "string", enum: ["a", "b", "c"] } },
  ratio: { type: "number", title: "Ratio" },
};

const has = (flag) => process.argv.includes(`--${flag}`);
const home = resolve(process.env.SCRIPTED_HOME ?? ".scripted-agent");
const folder = join(home, "sessions");
const current = { mode: "auto", model: "small", effort: "medium" };
let session;
let turn;
let client;
let alwaysAllowed = false;
let deaf = false;
let lapsed;
let mcpServers;
let mcp;
let mcpCalls = new AbortController();
const authMethod = process.argv.find((flag) => flag.startsWith("--auth="))?.slice("--auth=".length);
let loggedIn = !has("needs-login") && !authMethod;

const record = (method, params) =>
  appendFileSync(join(home, "calls.jsonl"), `${JSON.stringify({ pid: process.pid, method, params })}\n`);
const save = () =>
  writeFileSync(join(folder, session.sessionId), JSON.stringify({ ...session, updatedAt: new Date().toISOString() }));
const update = (sessionUpdate, fields) =>
  client.notify("session/update", { sessionId: session.sessionId, update: { sessionUpdate, ...fields } });
const send = (content) => update("agent_message_chunk", { content, messageId: randomUUID() });
const textOf = (blocks) => blocks.flatMap((block) => block.text ?? []).join("\n");
const write = (stream, data) => new Promise((done) => stream.write(data, done));
const firstAndRest = (text) => /^(\S*)\s*(.*)$/s.exec(text).slice(1);

async function say(text) {
  const messageId = randomUUID();
  const characters = [...text];
  const half = Math.ceil(characters.length / 2);
  for (const part of [characters.slice(0, half), characters.slice(half)]) {
    await update("agent_message_chunk", { messageId, content: { type: "text", text: part.join("") } });
  }
}

function advertised() {
  const named = (id, key) => CHOICES[id].map((value) => ({ [key]: value, name: value.toUpperCase() }));
  if (has("legacy")) {
    return {
      modes: { currentModeId: current.mode, availableModes: named("mode", "id") },
      models: { currentModelId: current.model, availableModels: named("model", "modelId") },
    };
  }
  const configOptions = Object.keys(CHOICES).map((id) => ({
    id,
    name: id,
    category: id === "effort" ? "thought_level" : id,
    type: "select",
    currentValue: current[id],
    options: named(id, "value"),
  }));
  return { configOptions };
}

function start(command, args) {
  const child = spawn(command, args, { cwd: session.cwd, detached: true, stdio: ["ignore", "pipe", "ignore"] });
  record("child", { pid: child.pid });
  return child;
}

/** As with real agents, the request names only the call: its details came before. */
async function useTool(call, work, cancellationSignal) {
  const toolCallId = randomUUID();
  await update("tool_call", { toolCallId, status: "pending", ...call });
  const request = { sessionId: session.sessionId, toolCall: { toolCallId }, options: OPTIONS };
  const { outcome } =
    current.mode === "auto" || alwaysAllowed
      ? { outcome: { optionId: "yes" } }
      : await client.request("session/request_permission", request, { cancellationSignal });
  record("permission", outcome);
  alwaysAllowed ||= outcome.optionId === "always";
  const allowed = outcome.optionId === "yes" || outcome.optionId === "always";
  if (allowed) await update("tool_call_update", { toolCallId, status: "in_progress" });
  const text = allowed ? await work() : `Not allowed: ${outcome.optionId ?? outcome.outcome}`;
  await update("tool_call_update", { toolCallId, status: allowed ? "completed" : "failed" });
  if (!turn.signal.aborted) await say(text);
}

/** A cancel leaves the command running, as codex does. */
async function runShell(command) {
  const child = start("sh", ["-c", command]);
  let output = "";
  child.stdout.on("data", (data) => {
    output += data;
  });
  await once(child, "close", { signal: turn.signal });
  return `Ran: ${output.trim()}`;
}

/** Started at first use, which spares the other tests a process. */
async function connectMcp() {
  const { Client } = await import("@modelcontextprotocol/client");
  const { StdioClientTransport } = await import("@modelcontextprotocol/client/stdio");
  const [{ command, args }] = mcpServers;
  const server = new Client({ name: "scripted-agent", version: "1" });
  const connected = { server };
  const list = async () => (await server.listTools()).tools;
  server.setNotificationHandler("notifications/tools/list_changed", async () => {
    connected.tools = await list();
    record("tools changed");
  });
  await server.connect(new StdioClientTransport({ command, args }));
  connected.tools = await list();
  return connected;
}

function startMcpLate(servers) {
  const isFirst = !mcpServers;
  mcpServers = servers;
  mcp = connectMcp();
  if (isFirst) mcp.then(({ server }) => server.close());
}

function useMcp() {
  mcp ??= connectMcp();
  return mcp;
}

async function callMcp(name, input) {
  const { server } = await useMcp();
  const options = { signal: mcpCalls.signal, onprogress: () => record("progress") };
  const { content, isError } = await server.callTool({ name, arguments: input }, options).catch((error) => ({
    content: [{ text: error.message }],
    isError: true,
  }));
  const text = content.map((block) => block.text ?? block.mimeType).join(" ");
  record("mcp", { text });
  return `${isError ? "Failed" : "Result"}: ${text.slice(0, 1500)}`;
}

async function plainTool(title, status) {
  const toolCallId = randomUUID();
  await update("tool_call", { toolCallId, title, kind: "search", status: "in_progress" });
  await update("tool_call_update", { toolCallId, status });
}

async function elicit(message, properties, _meta) {
  const required = Object.keys(properties).filter((id) => !id.endsWith("_note"));
  const requestedSchema = { type: "object", properties, required };
  const request = { mode: "form", sessionId: session.sessionId, message, requestedSchema, _meta };
  const { action, content } = await client.request("elicitation/create", request);
  record("elicitation", { action, content });
  await say(`Answer: ${action} ${JSON.stringify(content ?? {})}`);
}

const reportQuota = (state, meter) =>
  client.notify("quota/status_update", {
    pools: [{ poolId: "plan", state, meters: [{ meterId: "five_hour", ...meter }] }],
  });

/** Like the real ones, it says its sentence before it fails with it. */
async function meetLimit(rest) {
  const [reset, style] = firstAndRest(rest.trim());
  const asClaude = (text) => new RequestError(-32603, `Internal error: ${text}`, { errorKind: "rate_limit" });
  if (reset === "burst") throw asClaude("API Error: Rate limit reached");
  const resetsAt = Number(reset) ? new Date(Number(reset)).toISOString() : undefined;
  const text = reset === "credit" ? "You're out of usage credits" : "You've hit your 5-hour limit";
  if (resetsAt) await reportQuota("exhausted", { usedPercent: 100, resetsAt, status: "exceeded" });
  await send({ type: "text", text });
  if (style === "claude") throw asClaude(text);
  throw new RequestError(-32003, text, reset === "credit" ? undefined : { poolId: "plan", resetsAt });
}

const pause = (ms) => sleep(ms, undefined, { signal: turn.signal });
const FOREVER = 2 ** 30;

const WORDS = {
  say(text) {
    session.said.push(text);
    save();
    return say(text.replaceAll("\\n", "\n"));
  },
  think: (text) => update("agent_thought_chunk", { content: { type: "text", text } }),
  long: (length) => say("".padEnd(Number(length), "word ")),
  recall: () => say(`Recalled: ${session.said.join(", ")}`),
  status() {
    const facts = Object.entries({ ...current, cwd: session.cwd, pid: process.pid });
    return say(facts.map((fact) => fact.join("=")).join(" "));
  },
  env: (name) => say(`${name}=${process.env[name] ?? "unset"}`),
  images() {
    const images = turn.prompt.filter(({ type }) => type === "image");
    const facts = images.map(({ mimeType, data }) => `${mimeType} ${Buffer.byteLength(data, "base64")}`);
    return say(`Images: ${facts.join(", ") || "none"}`);
  },
  tool: (title) => plainTool(title, "completed"),
  badtool: (title) => plainTool(title, "failed"),
  async rush(rest) {
    const [word, amount] = firstAndRest(rest);
    for (let done = 0; done < Number(amount) && !turn.signal.aborted; done++) {
      await (word === "say" ? say("x") : plainTool(`Step ${done}`, "completed"));
      // Lets a cancel in.
      if (done % 100 === 0) await sleep(0);
    }
    record("rushed");
  },
  async chatter() {
    for (let line = 1; ; line++) {
      await say(`Chatter ${line}`);
      await plainTool("Look", "completed");
      await sleep(20);
    }
  },
  plan(steps) {
    const statusAt = (index) => ["completed", "in_progress"][index] ?? "pending";
    const entries = steps
      .split(/,\s*/)
      .map((content, index) => ({ content, priority: "low", status: statusAt(index) }));
    return update("plan", { entries });
  },
  async propose(text) {
    const rawInput = text ? { plan: text.replaceAll("\\n", "\n") } : {};
    const toolCall = { toolCallId: randomUUID(), title: "Approve Plan", kind: "switch_mode", rawInput };
    const request = { sessionId: session.sessionId, toolCall, options: OPTIONS };
    const { outcome } = await client.request("session/request_permission", request);
    if (outcome.optionId === "yes") await WORDS.mode("default");
    else turn.cancel.abort();
  },
  run: (command) => useTool({ title: "Shell", kind: "execute", rawInput: { command } }, () => runShell(command)),
  edit(rest) {
    const [name, text] = firstAndRest(rest);
    const path = resolve(session.cwd, name);
    const oldText = existsSync(path) ? readFileSync(path, "utf8") : null;
    const content = [{ type: "diff", path, oldText, newText: `${text}\n` }];
    return useTool({ title: `Edit ${name}`, kind: "edit", content }, () => {
      writeFileSync(path, `${text}\n`);
      return `Edited ${name}`;
    });
  },
  read: (path) => useTool({ title: `Read ${path}`, kind: "read", locations: [{ path }] }, () => `Read ${path}`),
  tools: async () => say(`Tools: ${(await useMcp()).tools.map(({ name }) => name).join(" ")}`),
  call(rest) {
    const [tool, json] = firstAndRest(rest);
    const rawInput = { server: mcpServers[0].name, tool, arguments: JSON.parse(json || "{}") };
    const call = { title: `${rawInput.server}: ${tool}`, kind: "execute", rawInput, _meta: { is_mcp_tool_call: true } };
    return useTool(call, () => callMcp(tool, rawInput.arguments));
  },
  giveup() {
    mcpCalls.abort();
    mcpCalls = new AbortController();
  },
  aside: (order) => void obey(order),
  async withdraw(file) {
    const asking = new AbortController();
    const used = useTool({ title: "Never mind", kind: "other" }, () => "Went on", asking.signal);
    await Promise.all([used, WORDS.until(file).then(() => asking.abort())]);
  },
  ask: () => elicit("Which colour?", { colour: COLOUR }),
  /** As codex asks. `how` is `secret`, `async` or nothing. */
  codex(how) {
    const _meta = { codex: { isSecret: how === "secret" } };
    const note = { type: "string", title: "Note", _meta: { codex: { role: "user_note", questionId: "colour" } } };
    const colour = { ...COLOUR, title: "Which colour should it be?", description: "Colour", _meta };
    const delivery = how === "async" ? how : undefined;
    const asking = elicit("Codex needs your input.", { colour, colour_note: note }, { codex: { delivery } });
    return delivery ? asking.catch(() => say("Working on.")) : asking;
  },
  form: () => elicit("Tell me more", EVERY_TYPE),
  image(bytes) {
    const data = bytes ? Buffer.alloc(Number(bytes)).toString("base64") : PNG;
    return send({ type: "image", mimeType: "image/png", data });
  },
  file(rest) {
    const [name, text] = firstAndRest(rest);
    return send({ type: "resource", resource: { uri: `file:///${name}`, text } });
  },
  link: (uri) => send({ type: "resource_link", name: "link", uri }),
  context: (used) => update("usage_update", { used: Number(used), size: 200_000 }),
  cost(usd) {
    session.usd += Number(usd);
    save();
    return update("usage_update", { used: 12_000, size: 200_000, cost: { amount: session.usd, currency: "USD" } });
  },
  tokens(rest) {
    const [inputTokens, outputTokens] = firstAndRest(rest).map(Number);
    turn.answer.usage = { inputTokens, outputTokens, totalTokens: inputTokens + outputTokens };
  },
  title(title) {
    session.title = title;
    save();
    return update("session_info_update", { title });
  },
  notice: (title) => update("notice", { severity: "warning", title }),
  mode(currentModeId) {
    current.mode = currentModeId;
    return update("current_mode_update", { currentModeId });
  },
  later(rest) {
    const [file, order] = firstAndRest(rest);
    turn.afterwards.push(() => WORDS.until(file).then(() => obey(order)));
  },
  hang: () => pause(FOREVER),
  async until(file) {
    while (!existsSync(join(home, file))) await pause(10);
  },
  async steered() {
    while (turn.steering.length === 0) await pause(10);
    await say(`Steered: ${turn.steering.shift()}`);
  },
  daemon: () => start("sleep", ["600"]),
  unknown: () => client.request("_scripted/unknown", {}).catch(({ code }) => say(`Error ${code}`)),
  stop(reason) {
    turn.answer.stopReason = reason;
  },
  fail: (details) => Promise.reject(RequestError.internalError({ details })),
  login: () => Promise.reject(RequestError.authRequired()),
  lapse(status) {
    const codexErrorInfo = status ? { httpConnectionFailed: { httpStatusCode: Number(status) } } : "unauthorized";
    lapsed = RequestError.internalError({ message: "The token could not be refreshed", codexErrorInfo });
    throw lapsed;
  },
  limit(rest) {
    // Not in its session, which is begun anew if the limit came before any work.
    const mark = join(
      home,
      `limited-${createHash("sha1").update(`${session.cwd} ${rest} ${turn.orders}`).digest("hex")}`,
    );
    if (existsSync(mark)) return;
    writeFileSync(mark, "");
    session.ordersLeft = turn.orders;
    save();
    return meetLimit(rest);
  },
  "plan-used": (percent) => reportQuota("available", { usedPercent: Number(percent), status: "ok" }),
  deaf() {
    deaf = true;
    process.on("SIGTERM", () => record("SIGTERM"));
    record("deaf");
    return sleep(FOREVER);
  },
  async die() {
    await write(process.stderr, "fatal: the scripted agent broke\n");
    process.exit(3);
  },
  junk: (lines) => write(process.stdout, "Loading plugins @everyone\n".repeat(Number(lines || 3))),
  huge: () => write(process.stdout, Buffer.alloc(40 * 2 ** 20, "x")),
  flood: () => write(process.stderr, Buffer.alloc(8 * 2 ** 20, "noise\n")),
};

function obey(order) {
  const [word, rest] = firstAndRest(order);
  if (!Object.hasOwn(WORDS, word)) throw new Error(`The scripted agent has no word "${word}".`);
  return WORDS[word](rest);
}

async function prompt({ prompt }) {
  if (lapsed) throw lapsed;
  // A briefing quotes the log, whose subjects may hold the orders of earlier tasks.
  const text = textOf(prompt.filter((block) => !block.text?.startsWith("[Briefing from Bobbin]")));
  const cancel = new AbortController();
  turn = { prompt, cancel, signal: cancel.signal, steering: [], afterwards: [], answer: { stopReason: "end_turn" } };
  save();
  const goesOn = text.startsWith("[A usage limit interrupted");
  const orders = goesOn ? (session.ordersLeft ?? []) : [...text.matchAll(/\[\[(.*?)\]\]/gs)].map(([, order]) => order);
  try {
    if (existsSync(join(home, "limit"))) await meetLimit(readFileSync(join(home, "limit"), "utf8"));
    if (text.startsWith("/review")) await say(`Reviewed: ${firstAndRest(text)[1]}`);
    else if (orders.length === 0) await say(`Echo: ${text}`);
    for (const [index, order] of orders.entries()) {
      turn.orders = orders.slice(index + 1);
      if (!turn.signal.aborted) await obey(order);
    }
  } catch (error) {
    if (!turn.signal.aborted) throw error;
  } finally {
    turn.over = true;
  }
  for (const action of turn.afterwards) action();
  return turn.signal.aborted ? { stopReason: "cancelled" } : turn.answer;
}

async function open(opened) {
  if (!loggedIn) throw RequestError.authRequired();
  session = has("cost-restarts") ? { ...opened, usd: 0 } : opened;
  await update("available_commands_update", { availableCommands: [{ name: "review", description: "Reviews" }] });
  return { sessionId: session.sessionId, ...advertised() };
}

function stored(sessionId) {
  if (!readdirSync(folder).includes(sessionId)) throw RequestError.sessionNotFound(sessionId);
  return JSON.parse(readFileSync(join(folder, sessionId), "utf8"));
}

function set(id, value) {
  if (!CHOICES[id].includes(value)) throw RequestError.invalidParams({ details: `No ${id} ${value}` });
  current[id] = value;
  return has("legacy") ? {} : advertised();
}

const REQUESTS = {
  async initialize() {
    if (has("mute")) await sleep(FOREVER);
    const resume = has("load-only") || has("no-restore") ? undefined : {};
    return {
      protocolVersion: has("future") ? 9 : 1,
      agentInfo: { name: "scripted-agent", version: "1.0.0" },
      authMethods: [authMethod ?? "api-key"].map((id) => ({ id, name: id })),
      agentCapabilities: {
        loadSession: !has("no-restore"),
        promptCapabilities: { image: !has("no-images") },
        sessionCapabilities: { resume, list: has("no-list") ? undefined : {} },
      },
      _meta: { steering: { supported: !has("no-steering") } },
    };
  },
  authenticate({ methodId }) {
    const key = process.env.CODEX_API_KEY ?? process.env.OPENAI_API_KEY ?? process.env.GEMINI_API_KEY;
    if (methodId !== (authMethod ?? "api-key") || !key) throw RequestError.invalidParams({ methodId });
    if (key.includes("wrong")) throw RequestError.authRequired();
    loggedIn = true;
    return {};
  },
  "session/new": ({ cwd }) => open({ sessionId: randomUUID(), cwd, said: [], usd: 0 }),
  "session/resume": ({ sessionId, cwd }) => open({ ...stored(sessionId), cwd }),
  async "session/load"({ sessionId, cwd }) {
    const answer = await open({ ...stored(sessionId), cwd });
    for (const text of session.said) await say(`Replayed: ${text}`);
    return answer;
  },
  "session/list"({ cwd }) {
    if (authMethod && !loggedIn) throw RequestError.authRequired();
    const sessions = readdirSync(folder).map(stored);
    return { sessions: sessions.filter((each) => each.cwd === cwd) };
  },
  "session/set_config_option": ({ configId, value }) => set(configId, value),
  "session/set_mode": ({ modeId }) => set("mode", modeId),
  "session/set_model": ({ modelId }) => set("model", modelId),
  "session/prompt": prompt,
  "_session/steering"({ prompt }) {
    if (!turn || turn.over) return { outcome: "promptRequired" };
    turn.steering.push(textOf(prompt));
    return { outcome: "injected" };
  },
};

mkdirSync(folder, { recursive: true });
if (has("crash")) await WORDS.die();

const app = agent({ name: "scripted-agent" }).onNotification("session/cancel", ({ params }) => {
  record("session/cancel", params);
  if (!deaf) turn?.cancel.abort();
});
for (const [method, answer] of Object.entries(REQUESTS)) {
  const handle = ({ params }) => {
    record(method, params);
    if (has("drops-mcp") && params.mcpServers) startMcpLate(params.mcpServers);
    mcpServers ??= params.mcpServers;
    return answer(params);
  };
  if (method === "session/set_model" || method.startsWith("_")) app.onRequest(method, (params) => params, handle);
  else app.onRequest(method, handle);
}
const connection = app.connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
client = connection.client;
await connection.closed;
if (!deaf) process.exit(0);
