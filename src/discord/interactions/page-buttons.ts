import type { Components } from "./component.ts";

export const PAGE_BUTTONS: Components = {
  page: {
    does: "list.page",
    isReadOnly: true,
    async needs({ bot }, _, [id = ""]) {
      const recipient = bot.pager.askerOf(id);
      return recipient ? [{ action: "list.page", recipient }] : [];
    },
    async run({ bot }, _, [id = "", index]) {
      const page = bot.pager.turn(id, Number(index));
      if (!page) return { note: "These pages have lapsed. Run the command again." };
      return { content: page.text, components: page.components };
    },
  },
};
