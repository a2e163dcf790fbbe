import { KeyedMutex } from "../../base/keyed-mutex.ts";
import type { Logger } from "../../base/log.ts";
import type { Settings } from "../../config/settings.ts";
import { updateHome } from "./home.ts";
import type { SessionFolders } from "./session-folder.ts";
import { SessionNetwork } from "./session-network.ts";
import { readToolSettings, type ToolSettings } from "./tool-settings.ts";

/** What the processes of one session share while any of them runs, and for a little longer. */
export class SessionMachine {
  readonly network: SessionNetwork;
  /** How many processes have it. */
  users = 0;
  idleTimer?: NodeJS.Timeout;
  readonly #settings: Settings;
  readonly #writes = new KeyedMutex();
  #toolSettings?: Promise<ToolSettings>;

  constructor(settings: Settings, log: Logger) {
    this.#settings = settings;
    this.network = new SessionNetwork(settings, log);
  }

  toolSettings(repository: string): Promise<ToolSettings> {
    this.#toolSettings ??= readToolSettings(this.#settings, repository);
    return this.#toolSettings;
  }

  updateHome(folders: SessionFolders, files: Map<string, string>, links: Map<string, string>): Promise<void> {
    return this.#writes.run("", () => updateHome(folders, files, links));
  }
}
