import { realpath } from "node:fs/promises";
import { join, relative } from "node:path";
import { workspaceOf } from "../../config/session-settings.ts";
import type { Settings } from "../../config/settings.ts";
import type { RuleOffer } from "../../domain/question.ts";
import { privatePlaceOf, type Session } from "../../domain/session.ts";

/** A folder that is not there, such as another machine's, goes by its name. */
export function realFolder(path: string): Promise<string> {
  return realpath(path).catch(() => path);
}

/** Whether a rule holds for a session whose rules' folder is `folder`. */
export function ruleAppliesTo(rule: RuleOffer, session: Session, folder: string): boolean {
  return rule.folder === folder && (!rule.privateTo || rule.privateTo === privatePlaceOf(session));
}

/** The folder whose standing rules apply to a session. A worktree counts as its repository. */
export function ruleFolderOf(settings: Settings, session: Session): Promise<string> {
  const workspace = workspaceOf(settings, session);
  const { worktree } = session;
  return realFolder(worktree ? join(worktree.repository, relative(worktree.path, workspace)) : workspace);
}
