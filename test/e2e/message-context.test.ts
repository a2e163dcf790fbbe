import { ComponentType, MessageFlags, Routes } from "discord.js";
import { expect, test } from "vitest";
import { startBot } from "../support/bot.ts";

const display = (content) => ({ type: ComponentType.TextDisplay, content });
const button = { type: ComponentType.Button, style: 1, label: "Retry", custom_id: "retry" };
const section = { type: ComponentType.Section, components: [display("Disk full")], accessory: button };
const ALERT = {
  flags: MessageFlags.IsComponentsV2,
  components: [display("Build failed"), { type: ComponentType.Container, components: [section] }],
};
const POLL = {
  poll: {
    question: { text: "Which day?" },
    answers: ["Monday", "Friday"].map((text, index) => ({ answer_id: index + 1, poll_media: { text } })),
  },
};

async function startAsking() {
  const bot = await startBot({ script: () => "Seen." });
  async function promptAfter(channelId, content, options) {
    const answered = bot.texts(channelId).filter((text) => text.includes("Seen.")).length;
    bot.owner.say(channelId, content, options);
    await bot.shows(channelId, "Seen.", answered + 1);
    return bot.model.requests.at(-1).prompt;
  }
  return { bot, promptAfter, from: `[From ${bot.owner.name}]` };
}

test("the text of Components V2 and of polls reaches the agent, sent, replied to or forwarded", async () => {
  const { bot, promptAfter, from } = await startAsking();
  const ci = bot.discord.addPerson("ci", { bot: true });
  const replyTo = (fields) => ({ replyTo: ci.say(bot.general, "", { fields }).id });

  expect(await promptAfter(bot.general, `${bot.mention} why?`, replyTo(ALERT))).toBe(
    `${from}\n[In reply to ci]\n> Build failed\n> Disk full\nwhy?`,
  );
  expect(await promptAfter(bot.general, `${bot.mention} pick`, replyTo(POLL))).toContain(
    "> [Poll] Which day?\n> - Monday\n> - Friday\npick",
  );
  const dm = bot.owner.dm();
  expect(await promptAfter(dm, "", { fields: POLL })).toBe(`${from}\n[Poll] Which day?\n- Monday\n- Friday`);
  const fields = { ...ALERT, sticker_items: [{ id: "1", name: "Fire", format_type: 1 }] };
  expect(await promptAfter(dm, "", { forward: { content: "", fields } })).toBe(
    `${from}\n[Forwarded]\nBuild failed\nDisk full\n[Sticker: Fire]`,
  );
});

test("a mention in a forum post brings its title and opening message, once for each conversation", async () => {
  const { bot, promptAfter, from } = await startAsking();
  const forum = bot.discord.addChannel({ name: "help", type: "forum" });
  const post = bot.discord.addThread({ parentId: forum, name: "Login fails" });
  const [opening] = bot.discord.messages(post);
  opening.content = "It says 401.\nSince Monday.";
  const context = `[Forum post: Login fails]\n[Opening message by ${opening.author.username}]\n> It says 401.\n> Since Monday.`;

  expect(await promptAfter(post, `${bot.mention} ideas?`)).toBe(`${context}\n${from}\nideas?`);
  await bot.restart();
  expect(await promptAfter(post, `${bot.mention} more?`)).toBe(`${from}\nmore?`);
  await bot.run(post, "session reset");
  expect(await promptAfter(post, `${bot.mention} again`)).toBe(`${context}\n${from}\nagain`);
});

test("a post's title comes alone where its opening message is replied to, or cannot be read", async () => {
  const { bot, promptAfter, from } = await startAsking();
  const forum = bot.discord.addChannel({ name: "help", type: "forum" });
  const first = bot.discord.addThread({ parentId: forum, name: "One" });
  expect(await promptAfter(first, `${bot.mention} hm`, { replyTo: first })).toMatch(
    /^\[Forum post: One\]\n\[From .*\]\n\[In reply to .*\]\n> One\nhm$/,
  );
  const second = bot.discord.addThread({ parentId: forum, name: "Two" });
  const refusal = { status: 403, code: 50001 };
  bot.discord.intercept(({ path }) => (path.endsWith(`/messages/${second}`) ? refusal : undefined));
  expect(await promptAfter(second, `${bot.mention} hm`)).toBe(`[Forum post: Two]\n${from}\nhm`);
});

test("a thread that was opened on a message brings that message, and another thread nothing", async () => {
  const { bot, promptAfter, from } = await startAsking();
  const { id } = bot.discord.addPerson("ada").say(bot.general, "The deploy is stuck");
  await fetch(`${bot.discord.apiUrl}/v10${Routes.threads(bot.general, id)}`, {
    method: "POST",
    headers: { authorization: `Bot ${bot.discord.token}`, "content-type": "application/json" },
    body: JSON.stringify({ name: "Deploy" }),
  });
  expect(await promptAfter(id, `${bot.mention} look`)).toBe(
    `[Thread: Deploy]\n[Opening message by ada]\n> The deploy is stuck\n${from}\nlook`,
  );
  const plain = bot.discord.addThread({ parentId: bot.general, name: "Chat" });
  expect(await promptAfter(plain, `${bot.mention} hi`)).toBe(`${from}\nhi`);
});
