import { join } from "node:path";
import { unescape as unescapeUrl } from "node:querystring";
import { entriesOf, statsOf } from "./private/untrusted-files.ts";

/** Over SSH, what stands before the `@` is only a user's name. */
const URL_LOGIN = /(https?:\/\/)([^\s/"]+)@/gi;
/** A header may be an authorization, and a helper a script that prints a password. */
const LOGIN_SETTING = /(^|\])[ \t]*(extraheader|helper)[ \t]*=((?:.*\\\r?\n)*.*)/gim;
/** A user's name with no password is taken for a token from this length on. */
const SHORTEST_TOKEN = 20;

/** A git config's text without its logins: in remotes, `insteadOf` or any other URL, and in headers. */
export const withoutLogins = (config: string): string => config.replace(URL_LOGIN, "$1").replace(LOGIN_SETTING, "$1");

/** The secrets of each login in a git config's text, or in a URL. */
export function loginsIn(text: string): string[] {
  const inUrls = [...text.matchAll(URL_LOGIN)].flatMap(([whole, , login = ""]) => [
    ...secretsOf(login),
    // A password that is too short to hide alone is hidden with its URL.
    ...(/:.{1,11}$/.test(login) ? [whole] : []),
  ]);
  const inHeaders = [...text.matchAll(LOGIN_SETTING)].flatMap(([, , key = "", value = ""]) => {
    const [, scheme, token = ""] = /(?:authorization|token|key)[\w-]*:\s*(?:(\w+) +)?([^\s"]+)/i.exec(value) ?? [];
    if (key.toLowerCase() !== "extraheader") return [];
    return [token, ...(scheme?.toLowerCase() === "basic" ? secretsOf(Buffer.from(token, "base64").toString()) : [])];
  });
  return [...inUrls, ...inHeaders];
}

function secretsOf(login: string): string[] {
  const [user = "", ...rest] = login.split(":");
  const password = rest.join(":");
  const secrets = [user.length >= SHORTEST_TOKEN ? user : "", password === "x-oauth-basic" ? "" : password];
  return secrets.filter(Boolean).flatMap((secret) => [secret, unescapeUrl(secret)]);
}

/** The config files of a git folder and of its submodules. They need not exist. */
export async function configFilesIn(gitDir: string): Promise<string[]> {
  return [join(gitDir, "config"), join(gitDir, "config.worktree"), ...(await submoduleConfigsIn(gitDir))];
}

export const submoduleConfigsIn = (gitDir: string): Promise<string[]> => configFilesBelow(join(gitDir, "modules"));

/** A submodule's name may hold slashes, so its git folder can lie at any depth. */
async function configFilesBelow(folder: string): Promise<string[]> {
  if (!statsOf(folder)?.isDirectory()) return [];
  if (statsOf(join(folder, "HEAD"))?.isFile()) return configFilesIn(folder);
  return (await Promise.all((await entriesOf(folder)).map(({ name }) => configFilesBelow(join(folder, name))))).flat();
}
