import type { Person } from "../../domain/place.ts";
import type { Run } from "../../domain/run.ts";
import type { CreateHostFeature } from "../../host/lifecycle/feature.ts";
import { TRANSFER, transfersOf } from "./contract.ts";

function handedTo(person: Person, { requester }: Run): Pick<Run, "payer" | "requester"> {
  return { payer: person.id, requester: requester.kind === "person" ? { ...requester, person } : requester };
}

/** Cost and pings go to the payer of a turn's mail and run, so those are transferred with the session. */
export const transfer: CreateHostFeature = ({ sessions, inbox, runs }) => ({
  contracts: [
    TRANSFER.servedBy({
      async transfer({ key, from, to }) {
        await inbox.update(key, ({ payer, run }) =>
          payer === from ? { payer: to.id, run: run && { ...run, ...handedTo(to, run) } } : undefined,
        );
        for (const { id, payer } of runs.of(key)) if (payer === from) await runs.update(id, (run) => handedTo(to, run));
        await sessions.update(key, (session) =>
          session.startedBy === from ? { startedBy: to.id, transfers: transfersOf(session) + 1 } : {},
        );
      },
    }),
  ],
});
