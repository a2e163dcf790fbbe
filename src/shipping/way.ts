import { Refusal } from "../base/errors.ts";
import type { Change } from "../domain/change.ts";
import type { Project } from "../domain/project.ts";
import type { Session } from "../domain/session.ts";
import type { Ship, ShipOutcome } from "../domain/ship.ts";
import type { HostContext } from "../host/lifecycle/feature.ts";
import type { Services } from "../transport/services.ts";

/** What could be shipped. */
export interface Task {
  project: Project;
  session: Session;
  change: Change;
}

/** A ship as it is carried out. */
export interface ShipJob {
  /** Always as it is stored. */
  ship: Ship;
  session: Session;
  /** Aborts on `/stop`, and when Bobbin shuts down. Once a push has begun, a stop aborts it late. */
  signal: AbortSignal;
  save(progress: Partial<Ship>): Promise<void>;
}

/** One choice of `/ship how:`, and its button on the card. `bin/features.ts` lists them. */
export interface ShipWay {
  /** Posted buttons and stored ships keep it, so it must never change. */
  name: string;
  /** The button's label, which also starts the form's title. */
  label: string;
  /** The label of the form's field. */
  messageLabel: string;
  /** What that field starts with. Unset: what was asked for. */
  message?: string;
  /** What the card says meanwhile. */
  underWay: string;
  /** Starts the line that says why it did not happen. */
  failed: string;
  /**
   * Why the task cannot be shipped by `how`, with the fix. Every way is asked about every way, so one can rule out
   * another. It runs on the front too, and reads only the store.
   */
  objection?(services: Services, how: string, task: Task): Promise<string | undefined>;
  /** What its button and its form say for this task, where that differs. It too reads only the store. */
  wordingFor?(services: Services, task: Task): Promise<Partial<Pick<ShipWay, "label" | "messageLabel" | "message">>>;
  /** A restart calls it again, so it looks at the outside world before it acts. A `Refusal` is shown in the thread. */
  carryOut(host: HostContext, job: ShipJob, project: Project): Promise<ShipOutcome>;
}

export async function objectionTo(
  services: Services,
  ways: ShipWay[],
  { name }: ShipWay,
  task: Task,
): Promise<string | undefined> {
  const objections = await Promise.all(ways.map((way) => way.objection?.(services, name, task)));
  return objections.find(Boolean);
}

async function worded(services: Services, way: ShipWay, task: Task): Promise<ShipWay> {
  return { ...way, ...(await way.wordingFor?.(services, task)) };
}

export async function openWays(services: Services, ways: ShipWay[], task: Task): Promise<ShipWay[]> {
  const objections = await Promise.all(ways.map((way) => objectionTo(services, ways, way, task)));
  return Promise.all(ways.filter((_, index) => !objections[index]).map((way) => worded(services, way, task)));
}

/** The way of that name, or with no name the first that is open. */
export async function requireWay(
  services: Services,
  ways: ShipWay[],
  how: string | undefined,
  task: Task,
): Promise<ShipWay> {
  const way = how ? ways.find(({ name }) => name === how) : ((await openWays(services, ways, task))[0] ?? ways[0]);
  if (!way) throw new Refusal("Bobbin no longer has that way to ship. Use `/ship`.");
  const objection = await objectionTo(services, ways, way, task);
  if (objection) throw new Refusal(objection);
  return worded(services, way, task);
}
