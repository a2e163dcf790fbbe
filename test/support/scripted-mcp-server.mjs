/**
 * An MCP server over stdio with what the reference servers lack: faults, awkward tools, and many tools.
 * Flags: --mute (never answers), --crash (exits at once), --flood (writes junk for ever), --awkward, --tools=N.
 * It appends its pid, and those of what it starts, to the file that PIDS names.
 */
import { spawn } from "node:child_process";
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

const has = (flag) => process.argv.includes(`--${flag}`);
const many = Number(process.argv.find((flag) => flag.startsWith("--tools="))?.slice("--tools=".length) ?? 0);
const note = (pid) => process.env.PIDS && appendFileSync(process.env.PIDS, `${pid}\n`);
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const text = (value) => ({ content: [{ type: "text", text: value }] });
const tool = (name, schema = {}, description = `The tool ${name}.`) => ({
  name,
  description,
  inputSchema: { type: "object", ...schema },
  annotations: { readOnlyHint: true },
});

function die() {
  process.stderr.write(`fatal: bad key ${process.env.API_KEY}\n`, () => process.exit(3));
}

function flood() {
  process.stdout.write("noise @everyone\n".repeat(1000), flood);
}

const ACTIONS = {
  die,
  flood,
  hang: () => void note(process.pid),
  huge: () => text("x".repeat(40 * 2 ** 20)),
  long: () => text("y".repeat(100_000)),
  daemon() {
    note(spawn("sleep", ["600"], { detached: true, stdio: "ignore" }).pid);
    return text("started");
  },
  grow() {
    tools.push(tool("grown"));
    send({ method: "notifications/tools/list_changed" });
    return text("grew");
  },
};

const AWKWARD = [
  tool("files.read/all", { $schema: "http://json-schema.org/draft-07/schema#" }),
  tool("files_read_all", { properties: { tags: { type: "array" }, note: { type: ["string", "null"] } } }),
  tool("Files_Read_All", { anyOf: [{ properties: { id: { type: "number" } } }, { properties: { url: {} } }] }),
  tool(`very_${"long_".repeat(20)}name`, { properties: { pair: { type: "array", items: [{}, {}], required: true } } }),
  tool("vast", { description: "z".repeat(40_000) }),
];
const numbered = (_, index) =>
  tool(
    `job_${index}`,
    { properties: { id: { type: "string", description: "The id of the record to work on" } } },
    index === 137 ? "Refunds an invoice." : `Does the job number ${index} on one record, and tells how it went.`,
  );
const tools = [...Object.keys(ACTIONS).map((name) => tool(name)), ...(has("awkward") ? AWKWARD : [])];
if (many > 0) tools.splice(0, tools.length, ...Array.from({ length: many }, numbered));

const ANSWERS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: { listChanged: true } },
    serverInfo: { name: "scripted", version: "1" },
  }),
  "tools/list": ({ cursor = 0 } = {}) => {
    const end = Number(cursor) + 64;
    return { tools: tools.slice(Number(cursor), end), nextCursor: end < tools.length ? String(end) : undefined };
  },
  "tools/call": ({ name, arguments: input }) =>
    name in ACTIONS ? ACTIONS[name]() : text(`${name} got ${JSON.stringify(input)}`),
};

note(process.pid);
if (has("crash")) die();
if (has("flood")) flood();
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const result = !["mute", "crash", "flood"].some(has) && ANSWERS[method]?.(params);
  if (result) send({ id, result });
}
