import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { homeOf } from "../../config/hidden-paths.ts";
import type { Settings } from "../../config/settings.ts";
import { findOnPath } from "../programs/find-program.ts";
import { runProgram } from "../programs/run-program.ts";
import { realPathOf } from "./real-path.ts";

const PIP = /^(index[-_]url|extra[-_]index[-_]url|trusted[-_]host|cert)$/;

/** For each file in HOME, the keys that come along, as `key` or `section.key`. A key that is not listed may be a login. */
const KEPT_KEYS: Record<string, RegExp> = {
  ".npmrc": /^((@.*:)?registry|cafile|ca(\[\])?|strict-ssl|nodedir|ignore-scripts|omit-lockfile-registry-resolved)$/,
  ".yarnrc": /^((@.*:)?registry|cafile)$/,
  ".yarnrc.yml": /^(npmRegistryServer|httpsCaFilePath)$/,
  ".bunfig.toml": /^install\.(registry|cafile)$/,
  ".pip/pip.conf": PIP,
  ".config/pip/pip.conf": PIP,
  ".config/uv/uv.toml": /^(index-url|native-tls|index\.(name|url|default|explicit))$/,
  ".config/go/env": /^GO(PROXY|NOPROXY|SUMDB|NOSUMDB|PRIVATE)$/,
  ".cargo/config.toml": /^(source\..*\.(registry|replace-with)|registries\..*\.index|http\.cainfo)$/,
  ".config/mise/config.toml": /^tools\./,
  ".config/git/ignore": /^/,
  ".tool-versions": /^/,
};

const REGISTRY_VARIABLE =
  /^(npm_config_registry|COREPACK_NPM_REGISTRY|(PIP|UV)_(EXTRA_)?INDEX_URL|UV_DEFAULT_INDEX|GO(PROXY|NOPROXY|SUMDB|NOSUMDB|PRIVATE))$/i;
const CERTIFICATE_VARIABLE =
  /^(SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(CURL|REQUESTS)_CA_BUNDLE|PIP_CERT|(GIT_SSL|CARGO_HTTP)_CAINFO|npm_config_cafile)$/i;
const CERTIFICATE_KEY = /^(?:cafile|cert|cainfo|httpsCaFilePath)[\s=:"']+(\/[^"'\n]+)/gm;

/** What of the operator's set-up comes into the sandbox: registries, certificates and a git identity, but no login. */
export interface ToolSettings {
  /** By their name in HOME. */
  files: Map<string, string>;
  mavenMirrors: string;
  env: Record<string, string>;
  /** The files and folders that those name. */
  certificates: string[];
  /** The operator's own registries, which `registries` includes. */
  registryHosts: string[];
}

/** `repository` is where the identity is looked up, as git's config may give each its own. */
export async function readToolSettings(settings: Settings, repository: string): Promise<ToolSettings> {
  const [identity, mirrors, ...kept] = await Promise.all([
    gitConfigFor(settings, repository),
    readInHome(settings, ".m2/settings.xml").then(mavenMirrorsIn),
    ...Object.entries(KEPT_KEYS).map(async ([name, keys]) => [name, keepKeys(await readInHome(settings, name), keys)]),
  ]);
  const files = new Map(kept.flatMap(([name, text]) => (name && text ? [[name, withoutLogins(text)] as const] : [])));
  const variables = (pattern: RegExp): [string, string][] =>
    Object.entries(settings.variables).flatMap(([name, value]) =>
      value && pattern.test(name) ? [[name, withoutLogins(value)]] : [],
    );
  const [registries, certificates] = [variables(REGISTRY_VARIABLE), variables(CERTIFICATE_VARIABLE)];
  const text = [...files.values(), mirrors, ...registries.map(([, value]) => value)].join("\n");
  return {
    files: files.set(".gitconfig", identity),
    mavenMirrors: mirrors,
    env: Object.fromEntries([...registries, ...certificates]),
    certificates: [
      ...certificates.map(([, path]) => path),
      ...[...text.matchAll(CERTIFICATE_KEY)].map(([, path = ""]) => path.trim()),
    ].filter((path) => path.startsWith("/")),
    registryHosts: hostsIn(text),
  };
}

async function readInHome(settings: Settings, name: string): Promise<string> {
  const { XDG_CONFIG_HOME } = settings.variables;
  const [, inConfig] = /^\.config\/(.*)/.exec(name) ?? [];
  const path = realPathOf(XDG_CONFIG_HOME && inConfig ? join(XDG_CONFIG_HOME, inConfig) : join(homeOf(settings), name));
  return path ? new TextDecoder().decode(await readFile(path)) : "";
}

/** Filters by line, which suits INI, and the flat keys of TOML and YAML, alike. An indented address continues a value. */
function keepKeys(text: string, keys: RegExp): string {
  const kept: string[] = [];
  let section = "";
  let unwrittenHeader: string | undefined;
  let isKept = false;
  for (const line of text.split(/\r?\n/)) {
    const header = /^\s*\[+([^\]]*)\]+\s*$/.exec(line);
    if (header) [section, unwrittenHeader] = [header[1] ?? "", line];
    const key = /^\s*"?(@[^:\s]*:[\w-]+|[^\s=:"]*)/.exec(line)?.[1] ?? "";
    const continues: boolean = isKept && /^\s+https?:\/\//.test(line);
    const isNested = /^\s+\w+:/.test(line);
    isKept = continues || (!isNested && key !== "" && (keys.test(key) || keys.test(`${section}.${key}`)));
    if (!isKept) continue;
    if (unwrittenHeader && !header) kept.push(unwrittenHeader);
    unwrittenHeader = undefined;
    kept.push(line);
  }
  // An inline table, as in `registry = { url = "…", token = "…" }`, can hold a login.
  return kept.flatMap((line) => (/=\s*\{/.test(line) ? [] : `${line}\n`)).join("");
}

const withoutLogins = (text: string): string => text.replace(/(?<=:\/\/)[^/\s]*@/g, "");

function hostsIn(text: string): string[] {
  const urls = (text.match(/https?:\/\/[^\s"'<>,|]+/g) ?? []).flatMap((address) => URL.parse(address) ?? []);
  return urls.map(({ hostname, port, protocol }) => `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`);
}

/** Only a name: the rest of git's config can hold logins and name programs, such as the one that signs. */
async function gitConfigFor(settings: Settings, repository: string): Promise<string> {
  const command = findOnPath("git", settings);
  const args = ["config", "--get-regexp", "^user\\.(name|email)$"];
  const cwd = realPathOf(repository) ?? "/";
  const listed = command ? (await runProgram(settings, { command, args, cwd })).stdout : "";
  const own = [...listed.matchAll(/^user\.(\w+) (.+)$/gm)].map(([, key, value]) => [key, value]);
  const identity = { name: "Bobbin", email: "bobbin@localhost", ...Object.fromEntries(own) };
  return `[user]\nname = ${JSON.stringify(identity.name)}\nemail = ${JSON.stringify(identity.email)}\n`;
}

function mavenMirrorsIn(xml: string): string {
  return withoutLogins(/<mirrors>.*?<\/mirrors>/s.exec(xml.replace(/<!--.*?-->/gs, ""))?.[0] ?? "");
}

/** The files for a session's HOME. Maven takes a proxy from nowhere but its own. */
export function filesForHome({ files, mavenMirrors }: ToolSettings, { hostname, port }: URL): Map<string, string> {
  const proxies = ["http", "https"].map(
    (protocol) =>
      `<proxy><id>${protocol}</id><protocol>${protocol}</protocol><host>${hostname}</host><port>${port}</port><nonProxyHosts>localhost|127.0.0.1</nonProxyHosts></proxy>`,
  );
  const maven = `<settings>${mavenMirrors}<proxies>${proxies.join("")}</proxies></settings>\n`;
  return new Map(files).set(".m2/settings.xml", maven);
}
