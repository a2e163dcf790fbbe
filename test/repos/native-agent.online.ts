import { expect, test } from "vitest";
import { call, startBot } from "../support/bot.ts";
import { shipChange } from "./journey.ts";
import { GO_MODULE, LFS_AND_SUBMODULE, NPM_LIBRARY, PYTHON_PACKAGE, RUST_CRATE } from "./repositories.ts";

for (const repository of [NPM_LIBRARY, PYTHON_PACKAGE, GO_MODULE, RUST_CRATE, LFS_AND_SUBMODULE]) {
  test(`${repository.name} goes from /project add to a commit that a fresh clone passes`, async () => {
    const command = `set -e\n${repository.change}\necho all done`;
    const script = ({ last }) => (last.role === "tool" ? "Changed." : call("exec", { command }));
    const bot = await startBot({ script, start: false });
    await shipChange(bot, repository, "change it");
    expect(bot.model.requests.at(-1).last.text).toContain("all done");
  });
}
