import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { KeyvSqlite } from "@keyv/sqlite";
import { databaseFileIn } from "../../src/store/sqlite.ts";

/** Runs `/session delete` and confirms it. Gives the last reply. */
export async function deleteHere(person, channelId, options = {}) {
  const asked = await person.command(channelId, "session delete", options);
  return asked.content.startsWith("Delete ") ? (await person.click(asked.message, "Delete")).content : asked.content;
}

/** The files of the database, its log included, that have the text in their bytes. */
export const filesWith = ({ dataDir }, text) =>
  readdirSync(dataDir).filter(
    (name) => /^bobbin\.db(-wal)?$/.test(name) && readFileSync(join(dataDir, name)).includes(text),
  );

/** The tables of the bot's database that hold the text anywhere. */
export async function tablesWith(bot, text) {
  const database = new KeyvSqlite({ uri: `sqlite://${databaseFileIn(bot.dataDir)}`, table: "meta", busyTimeout: 5000 });
  const found = [];
  for (const { name } of await database.query("SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY name")) {
    // FTS5 packs its words, so it is asked instead.
    if (name.startsWith("text_terms_")) continue;
    if (name === "text_terms") {
      const [word] = text.toLowerCase().match(/\w+/);
      if ((await database.query("SELECT 1 FROM text_terms WHERE text_terms MATCH ?", `"${word}"`)).length > 0)
        found.push(name);
      continue;
    }
    // In SQL, since Node's own driver cannot read the full-text index's large ids.
    const columns = await database.query("SELECT name FROM pragma_table_info(?)", name);
    const holdsText = columns.map((column) => `instr(CAST("${column.name}" AS blob), CAST(? AS blob))`).join(" OR ");
    const rows = await database.query(`SELECT 1 FROM ${name} WHERE ${holdsText}`, ...columns.map(() => text));
    if (rows.length > 0) found.push(name);
  }
  await database.disconnect();
  return found;
}
