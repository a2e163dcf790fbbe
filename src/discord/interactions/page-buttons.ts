import type { Components } from "./component.ts";

export const PAGE_BUTTONS: Components = {
  page: {
    checksAccess: true,
    isReadOnly: true,
    async run({ bot, member }, _, [id = "", index]) {
      const page = bot.pager.turn(id, Number(index), member.id);
      if (!page) return { note: "These pages have lapsed. Run the command again." };
      return { content: page.text, components: page.components };
    },
  },
};
