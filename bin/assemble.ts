import { type Clock, DAY, systemClock } from "../src/base/clock.ts";
import { Refusal, ShuttingDown } from "../src/base/errors.ts";
import { withFaultHistory } from "../src/base/faults.ts";
import { inBackground, type Logger } from "../src/base/log.ts";
import { deferred, repeat } from "../src/base/waiting.ts";
import { allAgents } from "../src/config/agents.ts";
import { NO_MODEL, providerOf } from "../src/config/providers.ts";
import { Reloader } from "../src/config/reloader.ts";
import type { Settings } from "../src/config/settings.ts";
import { NO_TOKEN } from "../src/discord/set-up-problems.ts";
import { LOCAL_WORKER } from "../src/domain/addresses.ts";
import { createHost } from "../src/host/host.ts";
import { hostRules } from "../src/host/rules/host-rules.ts";
import { reloadSettings } from "../src/operations/admin/reload.ts";
import { installedHarnesses } from "../src/runtimes/acp/harnesses.ts";
import { createRuntimes } from "../src/runtimes/runtimes.ts";
import { createDataDir, lockDataDir, openSqlite } from "../src/store/sqlite.ts";
import type { Database } from "../src/store/store.ts";
import { policyWarnings } from "../src/tools/policy-warnings.ts";
import { ToolRegistry } from "../src/tools/registry.ts";
import type { Backend } from "../src/transport/backend.ts";
import { tellOfDamagedRows } from "../src/transport/damage-notices.ts";
import { localBackend } from "../src/transport/local.ts";
import { createPoster } from "../src/transport/poster.ts";
import type { Services } from "../src/transport/services.ts";
import { Processes } from "../src/workspace/processes/processes.ts";
import { HOST_FEATURES } from "./features.ts";

const OUTBOX_GRACE_MS = 2000;

export interface Options {
  /** `bot` faces Discord, and also runs the sessions unless `DATABASE_URL` is set. `worker` only runs sessions. */
  role: "bot" | "worker";
  settings: Settings;
  /** Reads them again, for a reload. */
  readSettings?(): Settings;
  log: Logger;
  clock?: Clock;
  /** When the process started. */
  startedAt?: number;
  openDatabase?(dataDir: string): Promise<Database>;
}

export interface Bobbin {
  /** Tools can be added to it at any time. */
  tools: ToolRegistry;
  /** Resolves once online. After a failure, call `stop`. */
  started: Promise<void>;
  /** Resolves if Bobbin cannot go on, with the reason. */
  failed: Promise<Refusal>;
  /** Applies changed settings, or logs why not. */
  reload(): void;
  /** Gives running turns `graceMs` to end; the others go on at the next start. It may be called at any time. */
  stop(graceMs: number): Promise<void>;
}

/** The one place where Bobbin's parts are put together. */
export function assemble(options: Options): Bobbin {
  const { role, settings, clock = systemClock, startedAt = clock.now() } = options;
  const { log, faults } = withFaultHistory(options.log, clock);
  const { DATABASE_URL, DISCORD_TOKEN, BOBBIN_WORKER } = settings.env;
  const worker = DATABASE_URL ? (role === "worker" ? BOBBIN_WORKER : undefined) : LOCAL_WORKER;
  const failed = deferred<Refusal>();
  /** In the order of stopping: sessions, then Discord, then the store. */
  const stops: { rank: number; stop(graceMs: number): Promise<void> }[] = [];
  const tools = new ToolRegistry();
  const reloader = new Reloader(settings, () => {
    const fresh = options.readSettings?.() ?? settings;
    if (worker) requireAnAgent(fresh, log);
    return fresh;
  });
  const draining = new AbortController();
  let stopped: Promise<void> | undefined;

  async function onStop(rank: number, stop: (graceMs: number) => Promise<void>): Promise<void> {
    if (!stopped) return void stops.push({ rank, stop });
    await stop(0);
    throw new ShuttingDown();
  }

  async function openBackend(): Promise<Backend> {
    if (!DATABASE_URL) return localBackend(await (options.openDatabase ?? openSqlite)(settings.dataDir), clock, log);
    const { postgresBackend } = await import("../src/transport/postgres/backend.ts");
    return postgresBackend({ url: DATABASE_URL, worker, clock, log, onLost: failed.resolve });
  }

  async function startSessions(services: Services, name: string): Promise<void> {
    const processes = new Processes(settings, log, hostRules(services), services.store.listings.placesOfBranches);
    const workerServices = { ...services, worker: name, draining: draining.signal };
    const runtimes = createRuntimes(workerServices, processes, tools);
    const host = createHost(workerServices, { runtimes, processes, tools }, HOST_FEATURES);
    await onStop(1, (graceMs) => host.stop(graceMs).finally(runtimes.close));
    await processes.endLeftovers();
    repeat(clock, DAY, draining.signal, () =>
      inBackground(log, "pruning caches", processes.sandbox.prune(clock.now() - 7 * DAY)),
    );
    await host.start();
  }

  async function startDiscord(services: Services): Promise<void> {
    const [{ createFront }, { FRONT_FEATURES }] = await Promise.all([
      import("../src/discord/front.ts"),
      import("./front-features.ts"),
    ]);
    const front = createFront(services, FRONT_FEATURES, startedAt);
    await onStop(2, (graceMs) => front.stop(Math.min(graceMs, OUTBOX_GRACE_MS)));
    (await front.start()).lost.then(failed.resolve);
  }

  async function start(): Promise<void> {
    if (role === "bot" && !DISCORD_TOKEN) throw new Refusal(NO_TOKEN);
    if (role === "worker" && !DATABASE_URL) {
      throw new Refusal("A worker needs DATABASE_URL. On one machine, `bobbin start` runs the sessions itself.");
    }
    for (const warning of await policyWarnings(settings.config, tools)) log.warn(warning);
    if (worker) {
      requireAnAgent(settings, log);
      createDataDir(settings.dataDir);
      await onStop(4, await lockDataDir(settings.dataDir));
    }
    const backend = await openBackend();
    await onStop(3, () => backend.close());
    const services = {
      ...backend,
      settings,
      reloader,
      clock,
      log,
      faults,
      tools,
      poster: createPoster(backend, clock, settings.secrets),
    };
    tellOfDamagedRows(services);
    if (worker) await startSessions(services, worker);
    if (role === "bot") await startDiscord(services);
    else log.info({ worker }, "The worker is ready.");
  }

  async function stop(graceMs: number): Promise<void> {
    draining.abort(new ShuttingDown());
    for (const part of stops.sort((a, b) => a.rank - b.rank)) await part.stop(graceMs);
  }

  return {
    tools,
    started: start(),
    failed: failed.promise,
    reload: () => inBackground(log, "reloading the settings", reloadSettings({ reloader, settings, tools, log })),
    stop(graceMs) {
      stopped ??= stop(graceMs);
      return stopped;
    },
  };
}

/** With a coding agent installed, a missing model only costs the native sessions. */
function requireAnAgent(settings: Settings, log: Logger): void {
  const problems = allAgents(settings).map(({ models: [model] }) => (model ? problemWith(settings, model) : NO_MODEL));
  const problem = problems.find(Boolean);
  if (!problem) return;
  if (problems.every(Boolean) && installedHarnesses(settings).length === 0) {
    throw new Refusal(`${problem} Or install a coding agent, such as \`npm install -g opencode-ai\`.`);
  }
  log.warn(problem);
}

function problemWith(settings: Settings, model: string): string | undefined {
  try {
    return void providerOf(settings, model);
  } catch (error) {
    if (error instanceof Refusal) return error.message;
    throw error;
  }
}
