import type { ActOutcome, AuditEntry } from "../../domain/audit.ts";
import type { Allowance } from "../../domain/command-approval.ts";

/** How a person and outside text are written: in Discord, or on a terminal. */
export interface Style {
  person(id: string): string;
  text(text: string): string;
  /** For a command or its reply, which may name people, roles and channels by their ids. Unset: as `text`. */
  textWithIds?(text: string): string;
}

const SCOPES = { once: "once", session: "for the session", always: "always" };
const THROUGH = { agent: "through an agent", schedule: "through a schedule" };
const OUTCOMES: Record<ActOutcome, string | undefined> = {
  done: undefined,
  unfinished: "not known to have finished",
  refused: "refused",
  failed: "failed",
};

function describeAllowance(allowance: Allowance, { person, text }: Style): string {
  switch (allowance.kind) {
    case "answer":
      return person(allowance.by.id);
    case "standing-rule":
      return `a rule of ${person(allowance.by.id)}`;
    case "config-rule":
      return `tools.exec.allow: ${text(allowance.entries.join(", "))}`;
    case "session-grant":
      return "Allow for this session";
    case "confined":
      return "the sandbox";
    case "ask-off":
      return "tools.exec.ask: off";
    case "approve-all":
      return "acp.permissionMode: approve-all";
    case "agent-mode":
      return "the agent's own mode";
  }
}

/** What happened, and then the lesser facts. */
export function describeEntry(entry: AuditEntry, style: Style): { line: string; facts: string[] } {
  const { person, text } = style;
  const who = person(entry.userId);
  const session = text(entry.session?.name ?? "a session");
  const told = (line: string, ...facts: (string | undefined)[]): ReturnType<typeof describeEntry> => ({
    line,
    facts: facts.flatMap((fact) => fact || []),
  });
  switch (entry.action) {
    case "command":
    case "button": {
      const options = Object.entries(entry.options ?? {}).map(([name, value]) => ` ${name}: ${value}`);
      const verb = entry.action === "command" ? "used" : "pressed";
      const { textWithIds = text } = style;
      const line = `${who} ${verb} ${textWithIds(entry.name + options.join(""))}`;
      return told(line, OUTCOMES[entry.outcome], entry.reply && textWithIds(entry.reply.replaceAll(/\*\*|`/g, "")));
    }
    case "spawned":
      return told(`${who} spawned ${session}`, entry.through && THROUGH[entry.through]);
    case "approved":
    case "denied":
      return told(`${who} ${entry.action} ${text(entry.detail)}`, entry.scope && SCOPES[entry.scope], `for ${session}`);
    case "ran": {
      const what = text(
        entry.tool === "exec" || entry.detail.startsWith(entry.tool) ? entry.detail : `${entry.tool} ${entry.detail}`,
      );
      return told(`${session} ran ${what}`, `allowed by ${describeAllowance(entry.allowedBy, style)}`, `for ${who}`);
    }
  }
}
