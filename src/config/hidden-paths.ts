import { homedir } from "node:os";
import { join } from "node:path";
import type { SandboxConfig } from "./sandbox.ts";
import { resolveFolder, type Settings } from "./settings.ts";

const LOGINS_IN_HOME = [
  ...[".ssh", ".gnupg", ".netrc", ".git-credentials", ".git-credential-cache", ".password-store", ".pgpass", ".my.cnf"],
  ...[".aws", ".azure", ".kube", ".oci", ".boto", ".s3cfg", ".vault-token", ".terraform.d/credentials.tfrc.json"],
  ...[".docker/config.json", ".npmrc", ".yarnrc.yml", ".pypirc", ".gem/credentials", ".composer/auth.json"],
  ...[".cargo/credentials", ".cargo/credentials.toml", ".m2/settings.xml", ".gradle/gradle.properties"],
  ...[".claude/.credentials.json", ".codex/auth.json", ".gemini/oauth_creds.json", ".local/share/opencode/auth.json"],
  ...[".local/share/keyrings", ".cache/huggingface/token", "Library/Keychains"],
];
const LOGINS_IN_CONFIG = [
  ...["git/credentials", "gh", "hub", "glab-cli", "tea", "gcloud", "doctl", "rclone", "op", "sops"],
  ...["containers/auth.json", "composer/auth.json", "pypoetry/auth.toml"],
];

export function homeOf({ variables }: Settings): string {
  return variables.HOME || homedir();
}

/** The well-known places of credentials, and `sandbox.hide`. */
export function hiddenPaths(settings: Settings, { hide }: SandboxConfig): string[] {
  const home = homeOf(settings);
  const configFolders = new Set([join(home, ".config"), settings.variables.XDG_CONFIG_HOME || join(home, ".config")]);
  return [
    ...LOGINS_IN_HOME.map((name) => join(home, name)),
    ...[...configFolders].flatMap((folder) => LOGINS_IN_CONFIG.map((name) => join(folder, name))),
    ...hide.map((path) => resolveFolder(settings, path)),
  ];
}
