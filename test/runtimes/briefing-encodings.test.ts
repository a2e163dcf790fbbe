import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readInstructions } from "../../src/runtimes/native/instructions.ts";
import { createSite } from "../workspace/fixture.ts";

test("a workspace file in another encoding gets a line that names the cause", async () => {
  const { settings, workspace } = createSite();
  writeFileSync(join(workspace, "AGENTS.md"), "Größe", "latin1");
  writeFileSync(join(workspace, "TOOLS.md"), "\uFEFFGröße", "utf16le");
  writeFileSync(join(workspace, "SOUL.md"), "\uFEFFGröße");
  expect((await readInstructions({ settings, workspace }, 0)).text.split("\n\n")).toEqual([
    "# AGENTS.md\n[Each \uFFFD stands for bytes in an encoding other than UTF-8]\nGr\uFFFD\uFFFDe",
    "# TOOLS.md\n(Not read: Its encoding is not UTF-8.)",
    "# SOUL.md\nGröße",
  ]);
});
