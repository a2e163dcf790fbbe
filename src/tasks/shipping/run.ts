import { Refusal, ShuttingDown } from "../../base/errors.ts";
import { deferred, unlessAborted } from "../../base/waiting.ts";
import type { ShipOutcome } from "../../domain/ship.ts";
import { requireEarlierMerged } from "../chains/order.ts";
import type { TaskHost } from "../context.ts";
import { findProject } from "../projects/registry.ts";
import type { ShipJob, ShipMethod } from "./method.ts";
import { settle } from "./outcome.ts";

/** Takes a stored ship to its end: its place in the project's queue, its method, and what follows from the outcome. */
export async function runShip(host: TaskHost, methods: ShipMethod[], stored: Omit<ShipJob, "save">): Promise<void> {
  const job: ShipJob = {
    ...stored,
    async save(progress) {
      host.stopping.throwIfAborted();
      job.ship = { ...job.ship, ...progress };
      await host.tasks.report(job.task.id, { type: "operation", operation: { ...job.ship, kind: "ship" } });
    },
  };
  const method = methods.find(({ name }) => name === job.ship.how);
  const outcome = job.ship.outcome ?? (await outcomeOf(host, job, method));
  await job.save({ outcome });
  await settle(host, job, outcome, method?.failed ?? "Not shipped");
}

async function outcomeOf(host: TaskHost, job: ShipJob, method: ShipMethod | undefined): Promise<ShipOutcome> {
  const [atFront, done] = [deferred(), deferred()];
  void host.locks.ships.run(job.ship.project, () => {
    atFront.resolve();
    return done.promise;
  });
  try {
    // A stop does not wait for the ships ahead.
    await unlessAborted(atFront.promise, job.signal);
    const project = await findProject(host, job.ship.project);
    if (!project) throw new Refusal("Its project has been removed. Add it again, and ship once more.");
    if (!method) throw new Refusal("Bobbin no longer has that way to ship. Use `/ship`.");
    await requireEarlierMerged(host, job);
    return await method.carryOut(host, job, project);
  } catch (error) {
    host.stopping.throwIfAborted();
    if (error instanceof ShuttingDown) throw error;
    if (error instanceof Refusal) return { kind: "refused", reason: error.message };
    host.log.error({ err: error, session: job.ship.sessionKey }, "A ship failed.");
    return { kind: "refused", reason: "Bobbin hit a fault of its own; its log has the details. Try again." };
  } finally {
    done.resolve();
  }
}
