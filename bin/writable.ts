import { accessSync, constants, existsSync, statSync } from "node:fs";
import { dirname } from "node:path";

/** Whether this user can write in the folder, or create it. Nothing is touched. */
export function canWriteIn(folder: string): boolean {
  if (!existsSync(folder)) return canWriteIn(dirname(folder));
  try {
    accessSync(folder, constants.W_OK | constants.X_OK);
    return statSync(folder).isDirectory();
  } catch {
    return false;
  }
}
