/** What policy knows of a tool. */
export interface ToolTraits {
  name: string;
  /** Other names for it in a config's lists, as OpenClaw has them. */
  aliases?: string[];
  /** A config's lists name it as `group:NAME`. */
  group: string;
  /** The profiles that have it. `full` has every tool. */
  profiles: ("minimal" | "messaging" | "coding")[];
  /** Only a channel's or a DM's session may have it. */
  topLevelOnly?: boolean;
  /** It changes files from Bobbin's own process, where no sandbox could stop it. */
  writesFiles?: boolean;
}
