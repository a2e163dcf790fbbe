import type { Choice, OptionView } from "../protocol.ts";
import { element, span } from "./dom.ts";

const YES_OR_NO: Choice[] = [
  { label: "True", value: "true" },
  { label: "False", value: "false" },
];

/** One option of the command that is being written. */
export class OptionField {
  readonly option: OptionView;
  readonly input: HTMLInputElement;
  readonly node: HTMLElement;
  /** If there are any, nothing else is allowed. */
  readonly fixedChoices: Choice[];

  #picked?: Choice;

  constructor(option: OptionView) {
    const { name, kind, description, required, choices } = option;
    this.option = option;
    this.fixedChoices = kind === "boolean" ? YES_OR_NO : choices;
    this.input = element("input", {
      type: kind === "file" ? "file" : "text",
      ariaLabel: name,
      placeholder: description,
      autocomplete: "off",
      required,
    });
    this.node = element("label", { className: "field" }, span("name", name), this.input);
  }

  pick(choice: Choice): void {
    this.#picked = choice;
    this.input.value = choice.label;
  }

  /** Undefined while it is empty, or holds what the option does not take. */
  value(): string | number | boolean | undefined {
    const { kind } = this.option;
    const typed = this.input.value.trim();
    const choice = [this.#picked, ...this.fixedChoices].find((it) => it?.label.toLowerCase() === typed.toLowerCase());
    if (!typed || kind === "file" || (!choice && this.fixedChoices.length > 0)) return undefined;
    const text = choice?.value ?? typed;
    if (kind === "number") return Number.isFinite(Number(text)) ? Number(text) : undefined;
    return kind === "boolean" ? text === "true" : text;
  }

  /** Has the browser point out what is wrong. */
  check(): boolean {
    const isWrong = this.option.kind !== "file" && this.input.value !== "" && this.value() === undefined;
    const allowed = this.fixedChoices.map(({ label }) => label).join(", ");
    const wanted = allowed ? `one of ${allowed}` : this.option.kind === "number" ? "a number" : "some text";
    this.input.setCustomValidity(isWrong ? `Write ${wanted}.` : "");
    return this.input.reportValidity();
  }
}
