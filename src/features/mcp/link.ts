import type { Transport } from "@modelcontextprotocol/client";
import type { HostContext } from "../../host/lifecycle/feature.ts";

export type ServerDeps = Pick<HostContext, "settings" | "clock" | "log" | "processes" | "tools">;

/** The connection to one server: a process, or an address. */
export interface Link {
  transport: Transport;
  /** Why the link itself failed, as words that follow the server's name. */
  explain(error: unknown): string;
  /** Ends all that it holds. It may be called again. */
  close(): Promise<void>;
}

/** Takes the words that follow the server's name. */
export type OnBroken = (cause: string) => void;
