import { readFile } from "node:fs/promises";
import { unlessMissing } from "../../../workspace/files/files.ts";
import type { Harness } from "../harnesses.ts";
import { FOOTPRINTS } from "./footprints.ts";
import type { StatePaths } from "./state-paths.ts";

/** A setting such as `ANTHROPIC_BASE_URL=…`, `base_url = "…"`, `"baseURL": "…"` or `--api-base …`, in any format. */
const ADDRESS_SETTING =
  /(?:base[-_]?url|api[-_]?(?:base|url)|endpoint|_host)["']?[\s:=]{1,20}["']?(https?:\/\/[^\s"',]+)/gi;
const COMMENT_LINE = /^[ \t]*(#|\/\/).*$/gm;

/** Only the operator's own settings count, never a session's copy or a repository's, which the agent can write. */
export async function providerHostsOf({ id, env, args }: Harness, paths: StatePaths): Promise<string[]> {
  const files = await Promise.all(paths.providerFiles.map((file) => unlessMissing(readFile(file, "utf8"))));
  const text = [...Object.entries(env).map((entry) => entry.join("=")), args.join(" "), ...files].join("\n");
  const named = [...text.replace(COMMENT_LINE, "").matchAll(ADDRESS_SETTING)].flatMap(([, address = ""]) => {
    if (!URL.canParse(address)) return [];
    const { hostname, port, protocol } = new URL(address);
    return `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`;
  });
  return [...new Set([...(FOOTPRINTS.get(id)?.hosts ?? []), ...named])];
}
