import { expect, onTestFinished, test, vi } from "vitest";
import { loadDriver, reusingStatements } from "../../src/store/sqlite-driver.ts";

test("a statement is compiled once, and still works after a failure and after its table is replaced", async () => {
  const connection = loadDriver()(":memory:", false);
  const prepare = vi.spyOn(connection, "prepare");
  const { query, close } = reusingStatements(connection);
  onTestFinished(close);
  const [insert, select] = ["INSERT INTO notes VALUES (?)", "SELECT text FROM notes WHERE text <> ?"];
  await query("CREATE TABLE notes (text UNIQUE)");
  await query(insert, "old");
  await expect(query(insert, "old")).rejects.toThrow("UNIQUE");
  expect(await query(select, "")).toEqual([{ text: "old" }]);

  await query("ALTER TABLE notes RENAME TO set_aside");
  await query("CREATE TABLE notes (text UNIQUE)");
  await query(insert, "new");
  expect(await query(select, "")).toEqual([{ text: "new" }]);
  expect(prepare.mock.calls.flat().filter((sql) => sql.includes("?"))).toEqual([insert, select]);
});
