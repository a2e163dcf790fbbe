import { expect, test } from "vitest";
import { eventually } from "../support/bot.ts";

const KEY = "sk-test-0a1b2c3d4e5f6a7b8c9d";
const script = ({ prompt }) => (prompt.includes("which key") ? `It is ${KEY}, as ever.` : "Noted, with pleasure.");

export const titlesIn = (text) => [...text.matchAll(/^\*\*(.*)\*\*$/gm)].map(([, title]) => title);

/** `start` takes the options of `startBot`, and gives its harness on the back end under test. */
export function searchContract(start) {
  test("finds sessions by what was said, best first, with an excerpt and a link", async () => {
    const bot = await start({ script, env: { OPENAI_API_KEY: KEY } });
    const search = (query) => bot.run(bot.general, "search", { query });
    const found = async (query) => titlesIn(await search(query));
    const cafe = await bot.spawned(`${"Filler first. ".repeat(20)}Then the Café at Große Straße reopens`, {
      label: "A",
    });
    await bot.spawned("A cafe is near, and so is the straße. 昨日は東京タワーに行きました。请修复数据库连接", {
      label: "B",
    });
    await bot.spawned("Say which key; the key is not in this task\0", { label: "Keys" });

    const text = await search("CAFÉ grosse");
    expect(titlesIn(text)).toEqual(["A"]);
    expect(text).toMatch(/^> ….{0,40}Then the Café at Große Straße reopens$/m);
    expect(text).toContain(`<#${cafe}>`);
    expect(await found("cafe at")).toEqual(["A"]);
    expect(await found("the cafe")).toEqual(["A", "B"]);
    expect(await found("a cafe")).toEqual(["B", "A"]);
    for (const word of ["東京", "タワー", "ﾀﾜｰ", "数据库", "库"]) expect(await found(word)).toEqual(["B"]);
    for (const word of ["京東", "caf", "Subagent", "?!"]) expect(await search(word)).toContain("No session");
    for (const query of ['"cafe', "cafe*", "(near: -cafe)", "cafe AND", "'cafe' & ! | \\ <->", "NEAR(cafe^)"])
      expect(await found(query)).toContain("B");
    expect(await search("cafe ".repeat(50))).toContain("200 characters");

    expect(await search("ever")).toContain("It is \\[secret\\], as ever.");
    expect(await found("0a1b2c3d4e5f6a7b8c9d")).toEqual([]);

    // A later turn is found too, and an unbound session keeps its link.
    bot.owner.say(cafe, "@everyone **bring** the zebra");
    await bot.shows(cafe, "Noted", 2);
    await bot.run(cafe, "unfocus");
    await eventually(async () => (await found("zebra reopens")).length === 1);
    expect(await search("zebra")).toContain(`> @\u200beveryone \\*\\*bring\\*\\* the zebra\n-# <#${cafe}>`);
  });

  test("finds only what is within reach", async () => {
    let guest: { id: string };
    const bot = await start({
      config({ discord }) {
        guest = discord.addPerson("guest");
        return { channels: { discord: { allowFrom: [guest.id] } } };
      },
    });
    const other = bot.discord.addChannel({ name: "other" });
    await bot.spawned("walrus", { label: "Here" });
    await bot.spawned("walrus", { label: "There" }, { at: other });
    const found = async (person, at) => titlesIn((await person.command(at, "search", { query: "walrus" })).content);
    expect(await found(bot.owner, bot.general)).toEqual(["There", "Here"]);
    expect(await found(guest, bot.general)).toEqual(["Here"]);
    expect(await found(guest, other)).toEqual(["There"]);
  });
}
