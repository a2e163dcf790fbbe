import { KeyvSqlite } from "@keyv/sqlite";
import { databaseFileIn } from "../../src/store/sqlite.ts";

/** Runs `/session delete` and confirms it. Gives the last reply. */
export async function deleteHere(person, channelId, options = {}) {
  const asked = await person.command(channelId, "session delete", options);
  return asked.content.startsWith("Delete ") ? (await person.click(asked.message, "Delete")).content : asked.content;
}

/** The tables of the bot's database that hold the text anywhere, but for the audit trail, which is meant to stay. */
export async function tablesWith(bot, text) {
  const database = new KeyvSqlite({ uri: `sqlite://${databaseFileIn(bot.dataDir)}`, table: "meta", busyTimeout: 5000 });
  const found = [];
  for (const { name } of await database.query("SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY name")) {
    if (!name.includes("audit") && JSON.stringify(await database.query(`SELECT * FROM ${name}`)).includes(text))
      found.push(name);
  }
  await database.disconnect();
  return found;
}
