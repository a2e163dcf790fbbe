import { quote } from "../../base/text.ts";
import { forgeSettingsOf, noForge } from "../../config/forge.ts";
import { hasUnpushed, isOpen } from "../../domain/pull-request.ts";
import { moveOntoBase } from "../chains/onto-base.ts";
import { proposedMessage } from "../shipping/commit-message.ts";
import type { ShipMethod } from "../shipping/method.ts";
import { pushAndOpen } from "./push.ts";
import { findPull, linkOf } from "./records.ts";

/** `/ship how:pr`: opens the change's pull request, or updates it. */
export const pullRequest: ShipMethod = {
  name: "pr",
  label: "Open PR",
  messageLabel: "Title, then description",
  underWay: "Pushing to the pull request",
  failed: "Not sent",
  carryOut: async (host, job, project) => (await moveOntoBase(host, job, project)) ?? pushAndOpen(host, job, project),

  async whyUnavailable(services, how, { project, session, task: change }) {
    const name = quote(project.id);
    if (how !== "pr" && project.ship === "pr") return `${name} takes only pull requests. Use \`/ship how:pr\`.`;
    if (how === "pr" && project.ship === "merge") return `${name} takes no pull requests. Use \`/ship how:merge\`.`;
    if (!forgeSettingsOf(services.settings, project)) return how === "pr" ? noForge(project.id) : undefined;
    const pull = await findPull(services, session);
    if (pull?.opened?.status.state === "merged") return "Its pull request is merged. Start a new task for more.";
    if (!isOpen(pull)) return undefined;
    if (how !== "pr") return `This change has the pull request ${linkOf(pull)}. Merge that from the card, or close it.`;
    return hasUnpushed(pull, change) ? undefined : `${linkOf(pull)} has these files already.`;
  },

  async wordingFor(services, { session, task: change }) {
    if (!isOpen(await findPull(services, session))) return {};
    return { label: "Update PR", messageLabel: "Commit message", message: proposedMessage(session, change) };
  },
};
