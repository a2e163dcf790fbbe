import { idFrom } from "../../base/ids.ts";
import { quote } from "../../base/text.ts";
import { audiencesOf } from "../../domain/audience.ts";
import { privatePlaceOf, type Session } from "../../domain/session.ts";
import { postCard } from "../../transport/cards.ts";
import type { Services } from "../../transport/services.ts";
import type { HostRules } from "../../workspace/sandbox/refused-hosts.ts";
import { ruleAppliesTo, ruleFolderOf } from "./folder.ts";

/** The prefix of the Allow button. */
export const ALLOW_HOST = "allow-host";
export const hostCardKey = (ruleId: string): string => `host/${ruleId}`;

/** The hosts that an owner has allowed are standing rules of a project or workspace, like the commands. */
export function hostRules({ settings, store, poster }: Services): HostRules {
  return {
    async allowedFor(session: Session): Promise<string[]> {
      const rules = (await store.rules.list()).filter(({ kind }) => kind === "host");
      if (rules.length === 0) return [];
      const folder = await ruleFolderOf(settings, session);
      return rules.filter((rule) => ruleAppliesTo(rule, session, folder)).map(({ command }) => command);
    },

    async offer(session: Session, host: string, remark: string): Promise<void> {
      const folder = await ruleFolderOf(settings, session);
      const audiences = audiencesOf(session);
      const privateTo = privatePlaceOf(session);
      const id = idFrom("host-rule", folder, host, ...(privateTo ? [privateTo] : []));
      const offerId = idFrom(id, session.key);
      await store.rules.saveOffer(offerId, { id, kind: "host", folder, command: host, privateTo, audiences });
      const scope = privateTo ? "conversation" : session.project ? "project" : "workspace";
      await postCard(poster, await store.sessions.nearestPlaceOf(session), {
        key: hostCardKey(id),
        text: `The sandbox refused ${quote(host)}. An owner of the bot can allow it for this ${scope}.${remark}`,
        buttons: [{ label: "Allow", action: [ALLOW_HOST, offerId] }],
      });
    },
  };
}
