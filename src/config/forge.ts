import { z } from "zod";
import { quote } from "../base/text.ts";
import { flag, httpUrl, integer, text, word } from "./values.ts";

export const POLL_SECONDS = 60;

export const forge = z
  .strictObject({
    kind: word(["github", "gitea"]).default("github").describe("gitea also covers Forgejo."),
    apiUrl: httpUrl
      .refine((url) => !url.includes("@"), "must hold no login: that goes in `token`")
      .optional()
      .describe("The address of its API. Unset: github.com's."),
    repo: text
      .regex(/^[\w.-]+\/[\w.-]+$/, 'must be written "owner/name"')
      .optional()
      .describe("owner/name. Unset: read from the remote's address."),
    token: text.regex(/^[!-~]+$/, "must be an access token, with no spaces").describe("An access token that may push."),
    pollSeconds: integer(1, 3600).default(POLL_SECONDS).describe("How often a busy pull request is looked at."),
    autoPush: flag.default(false).describe("Pushes fixes to an open pull request without a tap."),
  })
  .refine(({ kind, apiUrl }) => kind === "github" || apiUrl, {
    path: ["apiUrl"],
    error: 'is missing: give the address of the Gitea, such as "https://git.example.com/api/v1"',
  });

export type ForgeSettings = z.output<typeof forge>;

/** Where the token is good for, as the API's address and as the origin of git's addresses. */
export function addressesOf({ kind, apiUrl = "https://api.github.com" }: ForgeSettings): { api: string; git: string } {
  const { origin, pathname } = new URL(apiUrl);
  const api = origin + pathname.replace(/\/$/, "");
  if (kind === "gitea") return { api: api.endsWith("/api/v1") ? api : `${api}/api/v1`, git: origin };
  return { api, git: origin.replace("://api.", "://") };
}

/** Only the config has them, so the token is never stored with a project. */
export function forgeSettingsOf(
  { config }: { config: { projects: Record<string, { forge?: ForgeSettings }> } },
  { id }: { id: string },
): ForgeSettings | undefined {
  return config.projects[id]?.forge;
}

export const noForge = (project: string): string =>
  `${quote(project)} has no forge. Give it \`forge: { token }\` in the config, and run \`/admin reload\`.`;
