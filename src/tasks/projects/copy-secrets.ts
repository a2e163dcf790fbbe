import { readdir, readFile, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { parse as parseDotenv } from "dotenv";
import { SECRET_NAME } from "../../base/secrets.ts";
import { unlessMissing } from "../../workspace/files/files.ts";

const LARGEST_FILE = 1024 * 1024;
/** Of a copied folder, only these are read: in source code, `token = …` is no secret. */
const SETTINGS_FILE = /(^|\.)env(\.|$)|^\.?[^.]+$|\.(json5?|ya?ml|toml|ini|cfg|conf|properties|tfvars|key|pem)$/i;
/** `name = value` or `name: value`, as most formats write it. */
const SETTING = new RegExp(
  String.raw`(?:${SECRET_NAME.source})[\w.-]{0,64}["']?[^\S\r\n]*[:=][^\S\r\n]*(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|([^\s"'()]+)(?=\s|$))`,
  "gi",
);
const URL_PASSWORD = /:\/\/[^\s/:@]*:([^\s/@]+)@/g;
const VARIABLE = /^\$(\{.*\}|[A-Z_]+)$/;

/** The values in a file or folder of `copy` that are named like secrets, and the passwords in its URLs. */
export async function secretsAt(path: string): Promise<string[]> {
  const stats = await unlessMissing(stat(path));
  if (stats?.isFile() && stats.size <= LARGEST_FILE) return secretsIn(basename(path), await readFile(path));
  if (!stats?.isDirectory() || basename(path) === "node_modules") return [];
  const found: string[][] = [];
  for (const entry of await readdir(path, { withFileTypes: true })) {
    if (entry.isDirectory() || (entry.isFile() && SETTINGS_FILE.test(entry.name)))
      found.push(await secretsAt(join(path, entry.name)));
  }
  return found.flat();
}

function secretsIn(name: string, data: Buffer): string[] {
  const text = new TextDecoder(data[0] === 0xff && data[1] === 0xfe ? "utf-16le" : "utf-8").decode(data);
  if (text.includes("\0")) return [];
  if (/\.key$/i.test(name) || /^-----BEGIN [A-Z ]*PRIVATE KEY-----$/m.test(text.split(/\r?\n/, 1)[0] ?? ""))
    return [text.trim()];
  // Only dotenv knows its values with spaces, or of several lines.
  const variables = /(^|\.)env(\.|$)/i.test(name) ? Object.entries(parseDotenv(text)) : [];
  return [
    ...variables.flatMap(([key, value]) => (SECRET_NAME.test(key) ? value : [])),
    ...[...text.matchAll(SETTING)].map(
      ([, double, single, bare]) => double?.replaceAll("\\n", "\n") ?? single ?? bare ?? "",
    ),
    ...[...text.matchAll(URL_PASSWORD)].map(([, password = ""]) => password),
  ].filter((value) => !VARIABLE.test(value));
}
