import { count, oneLine } from "../../base/text.ts";
import { nameOf, type Session } from "../../domain/session.ts";
import { sessionIdOf } from "../../domain/session-keys.ts";
import type { Comparison, Uncompared } from "../../store/repositories/restored-rights.ts";
import type { Manifest } from "./manifest.ts";

/** For a terminal, which takes a control character as a command. */
const plain = (text: string): string => oneLine(text.replace(/\p{Cc}/gu, " "), 200);
const titleOf = (session: Session): string => `session ${sessionIdOf(session.key).slice(0, 8)} (${nameOf(session)})`;

function rightsIn({
  accessGrants,
  rules,
  unconfined,
  projects = [],
  sessions = [],
}: Comparison["withheld"] & Partial<Uncompared>): string[] {
  return [
    ...accessGrants.map(({ as, kind, name, id }) => `${as}: the ${kind} ${name} (${id})`),
    ...rules.map(
      ({ kind, command, folder }) => `${kind === "host" ? "allowed host" : "always allowed"}: ${command} in ${folder}`,
    ),
    ...unconfined.map(({ scopeId }) => `Run unconfined: ${scopeId}`),
    ...projects.map(
      ({ id, sandbox, network }) =>
        `project ${id}: ${sandbox ? `may reach ${network.join(", ") || "no host"}` : "no sandbox"}`,
    ),
    ...sessions.flatMap((session) =>
      session.grantedTools?.length ? `allowed for ${titleOf(session)}: ${session.grantedTools.join(", ")}` : [],
    ),
    ...sessions.flatMap((session) => (session.acp?.mode ? `mode of ${titleOf(session)}: ${session.acp.mode}` : [])),
  ];
}

const section = (heading: string, items: string[]): string[] =>
  items.length > 0 ? [heading, ...items.map((item) => `  ${plain(item)}`)] : [];

export const describeLeftOut = ({ repositories }: Manifest): string[] =>
  repositories.flatMap(({ path, scrubbed }) =>
    section(`Changes to these files of ${path} hold a secret, and were left out:`, scrubbed?.files ?? []),
  );

/** What a restore has withheld, and what it has brought back without knowing whether it was taken away. */
export function describeComparison({ wasCompared, withheld, uncompared, deleted }: Comparison): string[] {
  const { sessions } = uncompared;
  const owned = sessions.map((session) => `${titleOf(session)}, owned by ${session.startedBy}`);
  return [
    ...section("These rights were taken away since, and stay so:", rightsIn(withheld)),
    ...(deleted.length > 0
      ? [`Deleted since, and deleted again at the next start: ${count(deleted.length, "session")}.`]
      : []),
    ...(wasCompared ? [] : ["There was no later state of this database to compare with."]),
    ...section("These rights are back. Remove any that was taken away since:", rightsIn(uncompared)),
    ...(wasCompared
      ? section("These sessions are back, though the replaced database did not have them:", owned)
      : section(
          `Back, even if deleted or handed over since: ${count(sessions.length, "session")}. The latest:`,
          owned.slice(0, 20),
        )),
  ];
}
