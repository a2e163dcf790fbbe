import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { execTool } from "../../src/tools/builtin/exec.ts";
import { privateFolderOf } from "../../src/workspace/files/private-files.ts";
import { saveSentFile, scratchFilesNamedIn } from "../../src/workspace/files/scratch.ts";
import { createCaller } from "../tools/fixture.ts";
import { createSite } from "../workspace/fixture.ts";

const unavailable = process.platform !== "linux" || (spawnSync("bwrap", ["--version"]).status !== 0 && !process.env.CI);

test.skipIf(unavailable)("a confined command reads a DM's file only from that DM", async () => {
  const site = createSite();
  const privateFolder = privateFolderOf(site.settings, { origin: { channelId: "7" } });
  const path = await saveSentFile(
    { workspace: site.workspace, privateFolder },
    "1",
    "pay.txt",
    Buffer.from("salaries"),
  );
  const readAt = (origin) =>
    createCaller(site, { sandboxed: true }, { origin }).text(execTool, { command: `cat ${path}` });
  expect(await readAt({ channelId: "7" })).toBe("salaries");
  for (const origin of [{ channelId: "8" }, { channelId: "9", guildId: "2" }])
    expect(await readAt(origin)).toContain("No such file");
  // Deleting a session finds its files by these notes.
  expect(scratchFilesNamedIn(`[File saved at ${path}]`)).toEqual([path.slice(path.indexOf(".openclaw"))]);
});
