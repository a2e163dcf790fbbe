import type { AnyTool } from "./tool.ts";

/** Every tool that a session could be given. Policy decides which of them it has. */
export class ToolRegistry {
  #builtIn?: Promise<AnyTool[]>;
  readonly #added = new Map<string, AnyTool>();
  readonly #expected = new Set<Promise<unknown>>();

  /** Built-in tools, then the others by name: the order of arrival would cost a provider's cached prefix. */
  async list(): Promise<AnyTool[]> {
    const builtIn = await this.#loadBuiltIn();
    const added = [...this.#added.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
    return [...builtIn, ...added];
  }

  /** Sessions get the tool from their next model call on. Returns the function that takes it out again. */
  async add(tool: AnyTool): Promise<() => void> {
    const builtIn = await this.#loadBuiltIn();
    // Calls and policy ignore letter case.
    const key = tool.name.toLowerCase();
    if (this.#added.has(key) || builtIn.some(({ name }) => name === key)) {
      throw new Error(`There is already a tool named ${tool.name}.`);
    }
    this.#added.set(key, tool);
    return () => {
      if (this.#added.get(key) === tool) this.#added.delete(key);
    };
  }

  /** More tools may be added until `arrival` settles, which it does soon and without a failure. */
  expect(arrival: Promise<unknown>): void {
    const expected: Promise<unknown> = arrival.then(() => this.#expected.delete(expected));
    this.#expected.add(expected);
  }

  async arrived(): Promise<void> {
    await Promise.all(this.#expected);
  }

  /** Loaded at first use, so that a start does not pay for them. */
  #loadBuiltIn(): Promise<AnyTool[]> {
    this.#builtIn ??= import("./builtin/index.ts").then(({ BUILT_IN_TOOLS }) => BUILT_IN_TOOLS);
    return this.#builtIn;
  }
}
