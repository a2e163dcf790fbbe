import { confirm, log, note } from "@clack/prompts";
import { Refusal } from "../../src/base/errors.ts";
import { quote } from "../../src/base/text.ts";
import type { Settings } from "../../src/config/settings.ts";
import { type Application, BadToken } from "../../src/discord/application.ts";
import { Inspection, inviteLink } from "../../src/discord/inspection.ts";
import { HAS_ENDPOINT, NEEDS_CODE_GRANT } from "../../src/discord/set-up-problems.ts";
import { answerTo, askSecret } from "./asking.ts";
import type { Choices } from "./files.ts";

const PORTAL = "https://discord.com/developers/applications";

const PORTAL_STEPS = `1. Open ${PORTAL}
   and press New Application. Its owner may use the bot.
2. Under Bot, turn on Message Content Intent, and save.
3. On the same page, press Reset Token, and copy the token.`;

interface Login {
  token: string;
  discord: Inspection;
  application: Application;
}

export async function connectDiscord({ env }: Settings): Promise<Choices> {
  const login = env.DISCORD_TOKEN
    ? await keepToken(env.DISCORD_API_URL, env.DISCORD_TOKEN)
    : await askToken(env.DISCORD_API_URL);
  const { token, discord, application } = login;
  log.success(`The token belongs to ${quote(application.name)}.`);
  await awaitIntent(login);
  if (application.hasEndpoint) log.warn(HAS_ENDPOINT);
  if (application.needsCodeGrant) log.warn(NEEDS_CODE_GRANT);

  const servers = (await discord.servers()).map(({ name }) => quote(name, 40));
  const lead =
    servers.length > 0 ? `The bot is in ${servers.join(", ")}. To add a server` : "To add the bot to your server";
  log.step(`${lead}, open:\n${inviteLink(application)}`);
  return env.DISCORD_TOKEN ? {} : { variables: { DISCORD_TOKEN: token } };
}

/** Undefined where Discord refuses the token. */
async function logIn(apiUrl: string, token: string): Promise<Login | undefined> {
  const discord = new Inspection(apiUrl, token);
  try {
    return { token, discord, application: await discord.application() };
  } catch (error) {
    if (error instanceof BadToken) return undefined;
    throw error;
  }
}

async function keepToken(apiUrl: string, token: string): Promise<Login> {
  const login = await logIn(apiUrl, token);
  if (login) return login;
  const where = process.env.DISCORD_TOKEN ? "the environment" : ".env";
  throw new Refusal(`Discord refused the DISCORD_TOKEN in ${where}. Remove it there, and run the set-up again.`);
}

async function askToken(apiUrl: string): Promise<Login> {
  note(PORTAL_STEPS, "Create the bot");
  for (;;) {
    const login = await logIn(apiUrl, await askSecret("Paste the bot's token"));
    if (login) return login;
    log.error("Discord refused it. Take it from Bot > Reset Token, not from OAuth2.");
  }
}

async function awaitIntent({ discord, application }: Login): Promise<void> {
  for (let { readsMessages } = application; !readsMessages; { readsMessages } = await discord.application()) {
    log.warn(
      `Message Content Intent is off, and Bobbin needs it. Turn it on and save:\n${PORTAL}/${application.id}/bot`,
    );
    if (!(await answerTo(confirm({ message: "Check again?", active: "Now", inactive: "Later" })))) return;
  }
  log.success("The Message Content intent is on.");
}
