import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { deflateSync } from "node:zlib";
import { openSqlite } from "../../src/store/sqlite.ts";
import { git, writeFiles } from "../support/repository.ts";

// A file such as format-2-tasks.json holds what a released Bobbin left when it stopped: its records, its messages, its
// worktrees and the repositories' objects, with Discord's ids and the folder as placeholders. Never change one.

const PLACEHOLDER = /<([A-Z][A-Z_\d]+)>/g;
const TIME = /\b1\d{12}\b/g;

/** Puts that file's installation where the bot, which has not started, will find it as if it had just stopped. */
export async function reinstall(bot, name, more = {}) {
  const { objects, threads, stoppedAt, ...stored } = JSON.parse(readFileSync(new URL(name, import.meta.url), "utf8"));
  const { guildId: GUILD, botId: BOT } = bot.discord;
  const ids = { GUILD, BOT, CHANNEL: bot.general, OWNER: bot.owner.id, FOLDER: bot.folder, ...more };
  const shift = bot.clock.now() - stoppedAt;
  const filled = (part) =>
    JSON.parse(
      JSON.stringify(part)
        .replace(TIME, (time) => String(Number(time) + shift))
        .replace(PLACEHOLDER, (whole, id) => ids[id] ?? whole),
    );

  for (const thread of threads)
    ids[thread] = bot.discord.addThread({ parentId: bot.general, name: thread, withBot: true });
  const posted = [];
  for (const [id, message] of Object.entries(stored.messages)) {
    posted.push(await postAsBot(bot, filled(message)));
    ids[id] = posted.at(-1).id;
  }

  const { tables, files, repositories, pulls } = filled(stored);
  writeFiles(bot.folder, files);
  for (const repository of repositories) writeObjects(join(bot.folder, repository), objects);
  // This gives each checkout its index.
  for (const path of Object.keys(files).filter((path) => /(^|\/)\.git(\/HEAD)?$/.test(path)))
    git(join(bot.folder, path.replace(/\.git(\/HEAD)?$/, "")), "read-tree", "HEAD");
  // A card's message is stored under a hash of its channel and its name. The file has the two, to be filled in.
  const hashed = (key) => (key.includes("\n") ? createHash("sha256").update(key).digest("hex").slice(0, 24) : key);
  const slots = Object.fromEntries(Object.entries(tables.slots).map(([key, slot]) => [hashed(key), slot]));
  await writeRecords(bot.dataDir, { ...tables, slots });
  return {
    ids,
    pulls,
    /** The channel's last message with buttons, as the old version posted it. */
    oldCard: (channel) => posted.findLast((each) => each.channel_id === channel && each.components.length > 0),
  };
}

export async function writeRecords(dataDir, tables) {
  mkdirSync(dataDir, { recursive: true });
  const database = await openSqlite(dataDir);
  for (const [table, records] of Object.entries(tables)) {
    const entries = Object.entries(records).map(([key, value]) => ({ key, value: JSON.stringify({ value }) }));
    await database.adapters[table].setMany(entries);
  }
  await database.close();
}

async function postAsBot({ discord }, { channel, content, components }) {
  const response = await fetch(`${discord.apiUrl}/v10/channels/${channel}/messages`, {
    method: "POST",
    headers: { authorization: `Bot ${discord.token}`, "content-type": "application/json" },
    body: JSON.stringify({ content, components, allowed_mentions: { parse: [] } }),
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** Each is stored as `git cat-file -p` prints it, and keeps its id. */
function writeObjects(repository, objects) {
  for (const [id, [type, text]] of Object.entries(objects)) {
    const body = type === "tree" ? treeOf(text) : Buffer.from(text);
    const path = join(repository, "objects", id.slice(0, 2), id.slice(2));
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, deflateSync(Buffer.concat([Buffer.from(`${type} ${body.length}\0`), body])));
  }
}

function treeOf(listing) {
  const entries = [...listing.matchAll(/^0?(\d+) \w+ (\w+)\t(.*)$/gm)];
  return Buffer.concat(
    entries.flatMap(([, mode, id, name]) => [Buffer.from(`${mode} ${name}\0`), Buffer.from(id, "hex")]),
  );
}
