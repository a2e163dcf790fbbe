import { Refusal } from "../../base/errors.ts";
import type { Project } from "../../domain/project.ts";
import type { Session } from "../../domain/session.ts";
import type { Ship, ShipOutcome } from "../../domain/ship.ts";
import type { Task } from "../../domain/task.ts";
import type { Services } from "../../transport/services.ts";
import type { TaskHost } from "../context.ts";

/** What could be shipped. */
export interface Shippable {
  project: Project;
  session: Session;
  task: Task;
}

/** A ship as it is carried out. */
export interface ShipJob {
  /** Always as it is stored. */
  ship: Ship;
  /** As it was when the ship began. */
  task: Task;
  session: Session;
  /** Aborts on `/stop`, and when Bobbin shuts down. Once a push has begun, a stop aborts it late. */
  signal: AbortSignal;
  save(progress: Partial<Ship>): Promise<void>;
}

/** One choice of `/ship how:`, and its button on the card. `SHIP_METHODS` lists them. */
export interface ShipMethod {
  /** Posted buttons and stored ships keep it, so it must never change. */
  name: string;
  /** The button's label, which also starts the form's title. */
  label: string;
  /** The label of the form's field. */
  messageLabel: string;
  /** What that field starts with. Unset: what was asked for. */
  message?: string;
  /** What the person who asked for it is told. */
  underWay: string;
  /** Starts the line that says why it did not happen. */
  failed: string;
  /**
   * Why the task cannot be shipped by `how`, with the fix. Every method is asked about every method, so one can rule out
   * another. It runs on the front too, and reads only the store.
   */
  whyUnavailable?(services: Services, how: string, shippable: Shippable): Promise<string | undefined>;
  /** What its button and its form say for this task, where that differs. It too reads only the store. */
  wordingFor?(
    services: Services,
    shippable: Shippable,
  ): Promise<Partial<Pick<ShipMethod, "label" | "messageLabel" | "message">>>;
  /** A restart calls it again, so it looks at the outside world before it acts. A `Refusal` is shown in the thread. */
  carryOut(host: TaskHost, job: ShipJob, project: Project): Promise<ShipOutcome>;
}

export async function whyMethodUnavailable(
  services: Services,
  methods: ShipMethod[],
  { name }: ShipMethod,
  shippable: Shippable,
): Promise<string | undefined> {
  const reasons = await Promise.all(methods.map((method) => method.whyUnavailable?.(services, name, shippable)));
  return reasons.find(Boolean);
}

async function worded(services: Services, method: ShipMethod, shippable: Shippable): Promise<ShipMethod> {
  return { ...method, ...(await method.wordingFor?.(services, shippable)) };
}

export async function availableMethods(
  services: Services,
  methods: ShipMethod[],
  shippable: Shippable,
): Promise<ShipMethod[]> {
  const reasons = await Promise.all(
    methods.map((method) => whyMethodUnavailable(services, methods, method, shippable)),
  );
  return Promise.all(
    methods.filter((_, index) => !reasons[index]).map((method) => worded(services, method, shippable)),
  );
}

/** The method of that name, or with no name the first that is open. */
export async function requireMethod(
  services: Services,
  methods: ShipMethod[],
  how: string | undefined,
  shippable: Shippable,
): Promise<ShipMethod> {
  const method = how
    ? methods.find(({ name }) => name === how)
    : ((await availableMethods(services, methods, shippable))[0] ?? methods[0]);
  if (!method) throw new Refusal("Bobbin no longer has that way to ship. Use `/ship`.");
  const reason = await whyMethodUnavailable(services, methods, method, shippable);
  if (reason) throw new Refusal(reason);
  return worded(services, method, shippable);
}
