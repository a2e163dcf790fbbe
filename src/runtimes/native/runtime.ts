import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import { hasAgent } from "../../config/agents.ts";
import type { Ending } from "../../domain/run.ts";
import type { Peers } from "../../tools/peers.ts";
import type { ToolRegistry } from "../../tools/registry.ts";
import type { Services } from "../../transport/services.ts";
import { fileScopeOf } from "../../workspace/files/paths.ts";
import type { Processes } from "../../workspace/processes/processes.ts";
import type { Turn } from "../runtime.ts";
import { Loop } from "./loop.ts";
import { type Model, openModel } from "./model.ts";
import { ModelChain } from "./model-chain.ts";

/** Bobbin's own agent: a model and its tools. Between turns it holds nothing of a session. */
export class NativeRuntime {
  #models = new Map<string, Model>();
  readonly #services: Services;
  readonly #processes: Processes;
  readonly #tools: ToolRegistry;

  constructor(services: Services, processes: Processes, tools: ToolRegistry) {
    this.#services = services;
    this.#processes = processes;
    this.#tools = tools;
    // Each holds its provider's key, address and prices.
    services.reloader.on("reloaded", () => {
      this.#models = new Map();
    });
  }

  run(turn: Turn, peers: Peers): Promise<Ending> {
    const { settings, clock } = this.#services;
    const { session } = turn;
    // With the defaults in place of its entry, it could have tools and reach that the entry denied it.
    if (!hasAgent(settings, session.agentId)) {
      throw new Refusal(
        `The agent ${quote(session.agentId)} is no longer in \`agents.list\`. Add it again, or spawn a new session.`,
      );
    }
    const context = {
      turn,
      peers,
      clock,
      ...fileScopeOf(settings, session),
      processes: this.#processes,
    };
    const models = new ModelChain(this.#services, turn, (name) => this.#open(name));
    return new Loop(this.#services, context, models, this.#tools).run();
  }

  async #open(name: string): Promise<Model> {
    const models = this.#models;
    const model = models.get(name) ?? (await openModel(this.#services.settings, name));
    models.set(name, model);
    return model;
  }
}
