import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { resolveFolder, type Settings } from "../../config/settings.ts";

/** The program's full path. A command with a slash in it is a path, and a relative one starts at the config file. */
export function findOnPath(command: string, settings: Settings): string | undefined {
  if (command.includes("/")) return [resolveFolder(settings, command)].find(isProgram);
  // A relative entry would find whatever an agent left in its folder.
  const folders = (settings.variables.PATH ?? "").split(delimiter).filter(isAbsolute);
  return folders.map((folder) => join(folder, command)).find(isProgram);
}

export function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
