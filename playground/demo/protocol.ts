// What the page and its server say to each other. It imports nothing, as both compile it.

export interface Choice {
  label: string;
  value: string;
  description?: string;
  /** It is chosen at first. */
  default?: boolean;
}

export interface OptionView {
  name: string;
  description: string;
  kind: "text" | "number" | "boolean" | "file";
  required: boolean;
  autocomplete: boolean;
  choices: Choice[];
}

export interface CommandView {
  /** Like "subagents spawn". */
  line: string;
  description: string;
  options: OptionView[];
}

export interface ButtonView {
  kind: "button";
  label: string;
  style: string;
  disabled: boolean;
}

export interface SelectView {
  kind: "select";
  /** Among the message's selects. */
  index: number;
  placeholder: string;
  multiple: boolean;
  choices: Choice[];
}

export interface FileView {
  name: string;
  size: number;
  type?: string;
  path: string;
}

export interface PersonView {
  id: string;
  name: string;
}

export interface Invocation {
  line: string;
  by: string;
}

export interface MessageView {
  id: string;
  kind: "text" | "starter" | "thinking" | "thread-created";
  author: { name: string; isBot: boolean };
  sentAt: string;
  content: string;
  ephemeral: boolean;
  pingsMe: boolean;
  /** The slash command that it answers. */
  command?: Invocation;
  /** The thread that it announces, or that was opened on it. */
  threadId?: string;
  rows: (ButtonView | SelectView)[][];
  files: FileView[];
  reactions: string[];
}

export interface ChannelView {
  id: string;
  kind: "project" | "planning" | "channel" | "thread" | "direct";
  name: string;
  parentId?: string;
  /** For how much longer the bot counts as typing. */
  typingMs: number;
  messages: MessageView[];
}

export interface FieldView {
  id: string;
  label: string;
  description?: string;
  required: boolean;
  multiple: boolean;
  /** What a text starts with. */
  value?: string;
  /** None for a text. */
  choices?: Choice[];
}

export interface ModalView {
  id: string;
  title: string;
  fields: FieldView[];
}

export interface Upload {
  name: string;
  base64: string;
}

export type Values = Record<string, string | number | boolean | Upload>;

export type Action = { channelId: string } & (
  | { type: "say"; text: string; files: Upload[] }
  | { type: "command"; line: string; values: Values }
  | { type: "autocomplete"; line: string; focused: string; typed: string; values: Values }
  | { type: "message-command"; messageId: string; name: string }
  | { type: "click"; messageId: string; label: string }
  | { type: "select"; messageId: string; index: number; values: string[] }
  | { type: "submit"; modalId: string; fields: Record<string, string | string[]> }
  | { type: "dismiss"; messageId: string }
);

export interface Outcome {
  /** Of what was said. A thread that opens on it has the same id. */
  messageId?: string;
  content?: string;
  choices?: Choice[];
  modal?: ModalView;
}

export interface Suggestion {
  label: string;
  where: ChannelView["kind"];
  send: { type: "say"; text: string; files: Upload[] } | { type: "command"; line: string; values: Values };
}

/** What answers in this demo. */
export interface Cast {
  /** None where the model is scripted. */
  model?: string;
  agents: string[];
  /** The sample project's channel. Without git there is none. */
  projectChannelId?: string;
  /** That of the same repository with `plan: true`. */
  planningChannelId?: string;
}

export interface Welcome {
  cast: Cast;
  me: PersonView;
  /** Whom the page can be, the bot's owner first. */
  people: PersonView[];
  bot: PersonView;
  commands: CommandView[];
  messageCommands: string[];
  suggestions: Suggestion[];
}

/** One line of `/api/updates`. The first has the welcome and every channel; the others, the channels that changed. */
export interface Update {
  welcome?: Welcome;
  channels: ChannelView[];
}
