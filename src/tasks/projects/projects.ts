import { Refusal, Unreachable } from "../../base/errors.ts";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import { inBackground } from "../../base/log.ts";
import { quote } from "../../base/text.ts";
import type { Card } from "../../domain/card.ts";
import type { Place } from "../../domain/place.ts";
import type { Project } from "../../domain/project.ts";
import type { SpawnRequest } from "../../domain/spawn.ts";
import { refusalUntilAnswered, unconfinedOffer } from "../../domain/unconfined.ts";
import type { FrontParts } from "../../sessions/parts.ts";
import { postCard } from "../../transport/cards.ts";
import type { PlacementApi } from "../../transport/contracts/placement.ts";
import { withAgentOf } from "./agent.ts";
import { type Inspection, LOGINS, PROJECTS, type ProjectsApi } from "./contract.ts";
import { allProjects, projectAt } from "./registry.ts";
import { withoutLogin } from "./stored-logins.ts";

type WorkerCheck = (api: PlacementApi, worker: string) => Promise<unknown>;

/** The projects as the front sees them. Only it changes them, so it keeps them in memory. */
export class Projects {
  readonly #bot: FrontParts;
  readonly #placing = new KeyedMutex();
  /** By project, the worker that is being asked to take it. */
  readonly #candidates = new Map<string, string>();
  #all: Project[] = [];

  constructor(bot: FrontParts) {
    this.#bot = bot;
    bot.reloader.on("reloaded", () => inBackground(bot.log, "reading the projects", this.load()));
  }

  get all(): readonly Project[] {
    return this.#all;
  }

  async load(): Promise<void> {
    this.#all = await allProjects(this.#bot);
  }

  find(id: string | undefined): Project | undefined {
    return this.#all.find((project) => project.id === id);
  }

  at(place: Place): Project | undefined {
    return projectAt(this.#all, place);
  }

  isConfigured({ id }: Project): boolean {
    return Object.hasOwn(this.#bot.settings.config.projects, id);
  }

  async save(project: Project): Promise<void> {
    await this.#bot.store.projects.save(withoutLogin(project));
    await this.load();
  }

  async remove({ id }: Project): Promise<void> {
    for (const worker of await this.#bot.liveWorkers())
      await this.#bot.sessions.workerOf({ worker }, LOGINS).remove({ projectId: id });
    await this.#bot.store.unconfined.remove({ project: id });
    await this.#bot.store.projects.removeWorker(id);
    await this.#bot.store.projects.remove(id);
    await this.load();
  }

  async inspect(project: Project): Promise<Inspection> {
    return this.#apiOf(await this.#homeOf(project)).inspect({ project });
  }

  async startTrial(project: Project, place: Place, startedBy: string): Promise<void> {
    await this.#requireSandboxOrChoice(project, place);
    await this.#apiOf(await this.#homeOf(project)).startTrial({ projectId: project.id, place, startedBy });
  }

  /** Run unconfined with the cause and its fix, if the project needs a sandbox that cannot start on its worker. */
  async offerFor(project: Project): Promise<Card | undefined> {
    const scope = { project: project.id };
    if (!project.sandbox || (await this.#bot.store.unconfined.find(scope))) return undefined;
    const { problem } = await this.#apiOf(await this.#homeOf(project)).checkSandbox({});
    return problem ? unconfinedOffer(scope, problem) : undefined;
  }

  /** Makes a person's spawn a task of its project, unless it asks for another folder or shares a thread's worktree. */
  async adopt(request: SpawnRequest): Promise<SpawnRequest> {
    const { beside, parameters } = request;
    const { worktree, cwd, resumeSessionId } = parameters;
    const threadsProject = worktree || request.after ? this.find(beside?.project) : undefined;
    const project = this.find(request.project) ?? (beside ? threadsProject : this.at(request.place));
    if (!project || worktree === false || cwd || resumeSessionId) return request;
    const task = withAgentOf(this.#bot.settings, project, {
      ...request,
      project: project.id,
      parameters: { ...parameters, worktree: undefined },
      // It takes no folder from the thread's session, but may take its conversation.
      beside: undefined,
      isConfined: request.isConfined || beside?.confinement !== undefined,
    });
    const worker = await this.#workerOf(project, (api) => api.checkSpawn(task));
    if (task.isConfined) {
      // Such as a trigger's task, whose text nobody has vouched for. No choice lets it out of the sandbox.
      const { problem } = await this.#apiOf(worker).checkSandbox({});
      if (problem) throw new Refusal(`It must run in the sandbox, which cannot start: ${problem}`);
    } else await this.#requireSandboxOrChoice(project, request.place);
    // Here, since a spawn waits for the person's other spawns, and a slow remote must hold none of them up.
    const { baseCommit, baseBranch } = await this.#apiOf(worker).fetchBase({ project });
    return { ...task, baseCommit: task.baseCommit ?? baseCommit, baseBranch, worker };
  }

  async #requireSandboxOrChoice(project: Project, place: Place): Promise<void> {
    const offer = await this.offerFor(project);
    if (!offer) return;
    await postCard(this.#bot.poster, place, offer);
    throw refusalUntilAnswered(offer);
  }

  #apiOf(worker: string): ProjectsApi {
    return this.#bot.sessions.workerOf({ worker }, PROJECTS);
  }

  #homeOf(project: Project): Promise<string> {
    return this.#workerOf(project, (_, worker) => this.#apiOf(worker).inspect({ project }));
  }

  /** The worker that it lives on. The first time, that is the one with the fewest projects which passes `check`. */
  async #workerOf(project: Project, check: WorkerCheck): Promise<string> {
    const { settings, store } = this.#bot;
    const live = await this.#bot.liveWorkers();
    if (!settings.env.DATABASE_URL && live[0]) return live[0];
    const home = await this.#placing.run(
      project.id,
      async () => (await store.projects.workerOf(project.id)) ?? this.#place(project, check),
    );
    if (live.includes(home)) return home;
    throw new Unreachable(
      `${quote(project.id)} lives on the worker ${quote(home)}, which is away. Start it, or free the project with \`/project remove\`.`,
    );
  }

  /** `check` may wait for a remote, so other projects are placed meanwhile, and count this one where it is asked. */
  async #place({ id }: Project, check: WorkerCheck): Promise<string> {
    const { store, sessions } = this.#bot;
    const homes = await Promise.all(this.#all.map((each) => store.projects.workerOf(each.id)));
    const rank = (_: unknown, name: string): number =>
      -[...homes, ...this.#candidates.values()].filter((each) => each === name).length;
    const ask: WorkerCheck = (api, name) => {
      this.#candidates.set(id, name);
      return check(api, name);
    };
    try {
      const worker = await sessions.pickWorker(ask, rank);
      await store.projects.saveWorker(id, worker);
      return worker;
    } finally {
      this.#candidates.delete(id);
    }
  }
}
