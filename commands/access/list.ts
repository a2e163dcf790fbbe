import { defineAction } from "../../src/discord/interactions/command.ts";
import { timestamp } from "../../src/discord/view/message.ts";
import type { AccessLevel } from "../../src/domain/access-grant.ts";
import { paged } from "../wording.ts";
import { type Holder, holdersOf } from "./holders.ts";

const PAGE_ROWS = 20;

function describeSource({ source }: Holder): string {
  if (source.kind === "grant") return `added by <@${source.grant.addedBy}> ${timestamp(source.grant.at)}`;
  return source.kind === "owner" ? "owner" : "in the config";
}

export const list = defineAction({
  name: "list",
  description: "Show the members and approvers",
  does: "access.list",
  isReadOnly: true,
  async run(context) {
    const holders = holdersOf(context.bot);
    const rowsOf = (level: AccessLevel): string[] =>
      holders.filter(({ as }) => as === level).map((holder) => `${holder.mention} · ${describeSource(holder)}`);
    const approvers = rowsOf("approver");
    const rows = [
      "**Members**",
      ...rowsOf("member"),
      "**Approvers**",
      ...(approvers.length > 0 ? approvers : ["Every member."]),
    ];
    return paged(context, rows, PAGE_ROWS);
  },
});
