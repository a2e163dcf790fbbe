import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, statfsSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { shellModel } from "../audit/trail.ts";
import { eventually } from "../support/bot.ts";
import { startProject } from "../support/project.ts";

const MB = 2 ** 20;
const canMount = spawnSync("unshare", ["-rm", "mount", "-t", "tmpfs", "tmpfs", tmpdir()]).status === 0;

/** The bot's data and its repository lie on a disk of 64 MB, which only its own process sees. */
async function startOnSmallDisk() {
  const { bot, checkout, startTask } = await startProject({
    start: false,
    script: shellModel,
    project: ({ folder }) => ({ source: join(folder, "disk/shop"), sandbox: false }),
    config: { tools: { exec: { ask: "off" } } },
  });
  const disk = join(bot.folder, "disk");
  mkdirSync(disk);
  const script = 'mount -t tmpfs -o size=64m tmpfs disk && cp -r "$0" disk/shop && exec "$@"';
  const bobbin = [process.execPath, resolve("dist/bin/bobbin.js"), "start"];
  const env = { ...bot.env, BOBBIN_DATA_DIR: join(disk, "data"), LOG_LEVEL: "info" };
  const child = spawn("unshare", ["-rm", "sh", "-c", script, checkout, ...bobbin], { cwd: bot.folder, env });
  const exited = once(child, "exit");
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await exited;
  });
  const log = [];
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => log.push(text));
  await eventually(() => expect(log.join("")).toContain("Bobbin is online"), 30_000);
  return { bot, startTask, disk: `/proc/${child.pid}/root${disk}` };
}

test.skipIf(!canMount)("a filling task is stopped, and /stop and Discard work on a full disk", async () => {
  const { bot, startTask, disk } = await startOnSmallDisk();
  const freeBytes = () => statfsSync(disk).bavail * statfsSync(disk).bsize;
  const innocent = await startTask("wait\n$ for i in $(seq 900); do echo $i >> log.txt; sleep 0.2; done");
  await eventually(() => existsSync(join(disk, "data/disk-reserve")), 30_000);
  // Leaves less than the default `diskMb`, so that only the disk's own floor can stop the task.
  writeFileSync(join(disk, "other"), Buffer.alloc(freeBytes() - 30 * MB));
  const filler = await startTask(
    "fill\n$ echo kept > small.txt; while head -c 600000 /dev/zero >> big; do sleep 0.2; done",
  );
  await eventually(() => bot.texts(filler).some((text) => /^⛔.*filling the disk/.test(text)), 30_000);
  await bot.shows(filler, "Stopped by `Bobbin`");
  expect(freeBytes()).toBeGreaterThan(MB);
  expect(bot.texts(innocent).join()).not.toMatch(/⛔|Stopped/);

  expect(() => writeFileSync(join(disk, "rest"), Buffer.alloc(64 * MB))).toThrow("ENOSPC");
  expect(await bot.run(innocent, "stop")).toContain("Stopped");
  await bot.owner.click((await bot.owner.command(filler, "discard")).message, "Discard");
  await bot.shows(filler, /too full to keep `big` \([\d.]+ MB\)/);
  await bot.shows(filler, "**Discarded** by");
  expect(freeBytes()).toBeGreaterThan(5 * MB);
});
