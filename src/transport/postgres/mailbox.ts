import { PgBoss } from "pg-boss";
import { z } from "zod";
import { uuidFrom } from "../../base/ids.ts";
import { inBackground, type Logger } from "../../base/log.ts";
import { sessionIdOf } from "../../domain/session-keys.ts";
import { QUEUE_SCHEMA } from "../../store/postgres/client.ts";
import type { Attempt } from "../../store/table.ts";
import type { Mailbox } from "../backend.ts";
import type { Wire } from "./wire.ts";

const YEAR_IN_SECONDS = 365 * 86_400;
const QUEUE = {
  policy: "key_strict_fifo",
  heartbeatSeconds: 10,
  // A failed job would block its session for good, and mail waits however long its worker is away.
  retryLimit: 1_000_000,
  retentionSeconds: YEAR_IN_SECONDS,
  deleteAfterSeconds: 3600,
} as const;

/** As text, because `jsonb` refuses some characters that people can send. */
const job = z.object({ mail: z.string() });

export const queueOf = (worker: string): string => `mail/${worker}`;

export interface PostgresMailbox extends Mailbox {
  close(): Promise<void>;
}

/**
 * One pg-boss queue for each worker, in order for each session. A job is done once the worker has stored the mail, not
 * once it has answered: only so can a turn take all the mail that waits, and a stop clear it.
 */
export async function openMailbox(url: string, wire: Wire, attempt: Attempt, log: Logger): Promise<PostgresMailbox> {
  const boss = new PgBoss({
    connectionString: url,
    schema: QUEUE_SCHEMA,
    application_name: "bobbin",
    max: 3,
    schedule: false,
    // The wire wakes workers instead: pg-boss's listener throws uncaught if the server goes down while it closes.
    useListenNotify: false,
    superviseIntervalSeconds: 5,
    monitorIntervalSeconds: 5,
  });
  // An outage is already reported by the store, once.
  boss.on("error", (error) => log.debug({ err: error }, "pg-boss failed, and will try again."));
  boss.on("warning", ({ message }) => log.debug(`pg-boss: ${message}`));
  await boss.start();

  const created = new Set<string>();
  async function queueFor(worker: string): Promise<string> {
    const name = queueOf(worker);
    if (!created.has(name)) await boss.createQueue(name, QUEUE);
    created.add(name);
    return name;
  }

  return {
    send: (worker, mail) =>
      attempt("write", async () => {
        const options = { id: uuidFrom("mail", mail.id), singletonKey: sessionIdOf(mail.sessionKey) };
        const queue = await queueFor(worker);
        await boss.send(queue, { mail: JSON.stringify(mail) }, options);
        inBackground(log, "waking a worker", wire.send(queue, {}));
      }),

    async receive(worker, accept) {
      const queue = await attempt("write", async () => {
        const name = await queueFor(worker);
        // This process has the seat, so an active job is a dead predecessor's: no need to wait out its heartbeat.
        const stale = await boss
          .getDb()
          .executeSql(`SELECT id FROM ${QUEUE_SCHEMA}.job WHERE name = $1 AND state = 'active'`, [name]);
        for (const { id } of z.array(z.object({ id: z.string() })).parse(stale.rows)) await boss.fail(name, id);
        return name;
      });
      const wake = (): void => boss.notifyWorker(workerId);
      // Polling finds the mail whose signal was lost.
      const workerId: string = await boss.work(queue, { batchSize: 50, pollingIntervalSeconds: 2 }, async (jobs) => {
        for (const { data } of jobs) await accept(JSON.parse(job.parse(data).mail));
        // A finished job would keep its text until the queue is next maintained.
        await boss.deleteJob(
          queue,
          jobs.map(({ id }) => id),
        );
        // Finishing a job frees the next of its session, of which no notification tells.
        wake();
      });
      await wire.listen(queue, wake);
      // Mail may have come between the first fetch and the listening.
      wake();
    },

    close: () => boss.stop({ timeout: 1000 }),
  };
}
