import { join } from "node:path";
import { openPlanningChannel } from "../playground/demo/planning.ts";
import type { Cast } from "../playground/demo/protocol.ts";
import { BUG_REPORT } from "../playground/demo/sample-project.ts";
import { commitSampleProject } from "../playground/demo/sample-repository.ts";
import {
  configFileIn,
  createScratch,
  demoSettings,
  findFreePort,
  findModelKeys,
  WORKSPACE,
  writeDemoConfig,
} from "../playground/demo/scratch.ts";
import { demoScript } from "../playground/demo/script.ts";
import { PageServer } from "../playground/demo/server.ts";
import { visitorsOf } from "../playground/demo/visitor.ts";
import type { Person } from "../playground/discord/person.ts";
import { DiscordStandIn } from "../playground/discord/stand-in.ts";
import { ScriptedModel } from "../playground/scripted-model.ts";
import { MINUTE, SECOND } from "../src/base/clock.ts";
import { createLogger } from "../src/base/log.ts";
import { deferred } from "../src/base/waiting.ts";
import { offeredModels } from "../src/config/providers.ts";
import type { Settings } from "../src/config/settings.ts";
import { followProxies } from "../src/proxy/follow.ts";
import { installedHarnesses } from "../src/runtimes/acp/harnesses.ts";
import { assemble } from "./assemble.ts";

/** Longer than Discord's three seconds: here the bot shares a process with the stand-in, on any laptop. */
const INTERACTION_DEADLINE_MS = 15 * SECOND;

/** Runs the bot against the stand-in, with a chat page in front, until Ctrl-C. */
export async function runDemo({ port = 0, scripted = false }: { port?: number; scripted?: boolean }): Promise<void> {
  // A repeated signal must not cut the clean-up short: under npm, one Ctrl-C arrives twice.
  const signalled = deferred();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => signalled.resolve());

  const keys = scripted ? {} : findModelKeys(process.cwd(), process.env);
  const scratch = createScratch();
  const gitProblem = commitSampleProject(join(scratch, WORKSPACE));
  const discord = await DiscordStandIn.start({ interactionDeadlineMs: INTERACTION_DEADLINE_MS });
  const closers = [() => discord.close()];
  try {
    const model = Object.keys(keys).length === 0 ? await ScriptedModel.start(demoScript) : undefined;
    if (model) closers.unshift(() => model.close());
    const stranger = discord.addPerson("sam");
    const projectChannelId = gitProblem ? undefined : openProjectChannel(discord, stranger);
    const channels = {
      projectChannelId,
      planningChannelId: projectChannelId && openPlanningChannel(discord, stranger),
    };
    const setUp = { discord, keys, ...channels, scriptedModelUrl: model?.baseUrl, withAgents: !scripted };
    writeDemoConfig(scratch, { ...setUp, previewPort: await findFreePort() });
    const readSettings = (): Settings => demoSettings(scratch, process.env, setUp);
    const settings = readSettings();
    await followProxies(settings.env);
    const agents = installedHarnesses(settings);
    const cast = { model: model ? undefined : offeredModels(settings)[0], agents, ...channels };
    const page = await PageServer.start(visitorsOf(discord, cast, stranger), port);
    closers.unshift(() => page.close());

    const log = await createLogger(settings);
    process.on("unhandledRejection", (error) => log.error({ err: error }, "A promise failed unheard."));
    const bobbin = assemble({ role: "bot", settings, readSettings, log });
    closers.unshift(() => bobbin.stop(0));
    const running = bobbin.started.then(async () => {
      await discord.online(MINUTE);
      console.log(greeting(page.link, cast, scratch, gitProblem));
      throw await bobbin.failed;
    });
    await Promise.race([signalled.promise, running]);
  } finally {
    for (const close of closers) await close();
  }
  console.log("\nThe demo has stopped. To put Bobbin in your own server, run `npm run setup` or `bobbin setup`.");
}

/** It starts with somebody's bug report, to try Start a task on. */
function openProjectChannel(discord: DiscordStandIn, reporter: Person): string {
  const channelId = discord.addChannel({ name: WORKSPACE });
  reporter.say(channelId, BUG_REPORT);
  return channelId;
}

function greeting(link: string, { model, agents }: Cast, scratch: string, gitProblem?: string): string {
  return [
    "Bobbin's demo is running. Open this link, and keep it to yourself:",
    "",
    `  ${link}`,
    "",
    `Model:   ${model ? `${model}, billed to your key` : "scripted (with a model key, the demo uses a real one)"}`,
    ...(agents.length > 0 ? [`Agents:  ${agents.join(", ")}`] : []),
    `Folder:  ${scratch} (removed at the end)`,
    `Config:  ${configFileIn(scratch)} (edit it, then use /admin reload)`,
    ...(gitProblem ? [`Git:     ${gitProblem}, so there is no project, and \`worktree: True\` will not work`] : []),
    "",
    "Nothing reaches Discord. Press Ctrl-C to stop.",
  ].join("\n");
}
