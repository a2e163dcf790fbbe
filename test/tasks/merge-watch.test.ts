import { expect, test } from "vitest";
import { cardPart } from "../../src/discord/view/card.ts";
import { compareChecks } from "../../src/tasks/merges/watch.ts";

const job = (state, name = "unit") => ({ name, state, summary: "" });

test.each([
  ["passed", [job("passed")], true, false],
  ["failed", [job("failed")], false, false],
  ["was cancelled", [job("cancelled")], false, false],
  ["did not run", [job("passed", "lint")], false, false],
  ["is still running", [job("pending")], false, true],
  ["failed in one of two workflows", [job("passed"), job("failed")], false, false],
])("a failing job that %s on the commit before", (_, earlier, isBroken, isUndecided) => {
  const failed = [job("failed")];
  expect(compareChecks(failed, earlier)).toEqual({ broken: isBroken ? failed : [], isUndecided });
});

test("one card pings both the author and the approver", () => {
  const ping = { id: "merge", userId: "1", others: ["2"] };
  const { messages } = cardPart({ key: "alarm", text: "<@1> <@2> <@3>", buttons: [], ping });
  expect(messages).toMatchObject([{ ping: { users: ["1", "2"] } }]);
});
