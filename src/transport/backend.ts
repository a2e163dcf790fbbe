import type { LifecycleEvent } from "../domain/lifecycle.ts";
import type { Mail } from "../domain/mail.ts";
import type { Place } from "../domain/place.ts";
import type { TurnView } from "../domain/post.ts";
import type { StoreHealth } from "../store/health.ts";
import type { Store } from "../store/store.ts";

/** Durable delivery to the worker that runs a session: at least once, and in order for each session. */
export interface Mailbox {
  /** Resolves once the mail is stored. */
  send(worker: string, mail: Mail): Promise<void>;
  /** `accept` resolves once the worker has stored the mail itself. */
  receive(worker: string, accept: (mail: Mail) => Promise<void>): Promise<void>;
}

export interface Signals {
  lifecycle: LifecycleEvent;
  /** The outbox has a new post. */
  posted: { id: string };
  view: TurnView;
  /** A message has begun or ceased to wait for a turn. */
  waiting: { place: Place; messageId: string; isWaiting: boolean };
  answered: { questionId: string };
  /** A session has lost its thread. */
  unbound: { key: string; worker: string };
  /** A session has been taken into a private place. */
  movedToPrivate: { key: string; place: Place };
  workerLeft: { worker: string };
  /** Signals may have been missed, here or by a process that has just joined. The store has the truth. */
  reconnected: Record<string, never>;
}

/** Methods that take one JSON value and give one. */
export type Service<Api> = { [Method in keyof Api]: (input: never) => Promise<unknown> };

/** Signals and calls between the Discord process and the workers. Nothing here is stored. */
export interface Bus {
  /** Reaches every subscriber, in this process too, in the order of publishing. */
  publish<Topic extends keyof Signals>(topic: Topic, payload: Signals[Topic]): void;
  subscribe<Topic extends keyof Signals>(topic: Topic, listener: (payload: Signals[Topic]) => void): void;
  serve<Api extends Service<Api>>(address: string, api: Api): void;
  /** Its methods pass a `Refusal` on, and throw `Unreachable` when nobody serves the address. */
  remote<Api extends Service<Api>>(address: string): Api;
}

/** The storage and messaging backend: SQLite in one process, or PostgreSQL between several. */
export interface Backend {
  store: Store;
  health: StoreHealth;
  mailbox: Mailbox;
  bus: Bus;
  /** The workers that are running now. */
  liveWorkers(): Promise<string[]>;
  /** Deletes the records whose time is up. */
  prune(): Promise<void>;
  close(): Promise<void>;
}
