import { randomUUID } from "node:crypto";
import type { ElicitationContentValue, ElicitationSchema } from "@agentclientprotocol/sdk";
import { CreateElicitationRequest, type CreateElicitationResponse } from "@agentclientprotocol/sdk";
import { Refusal } from "../../base/errors.ts";
import type { Answer, Form } from "../../domain/question.ts";
import { answerText, wholeOf } from "../../domain/question-text.ts";
import type { Turn } from "../runtime.ts";
import { answerTo, fieldOf, type Property, propertySchema } from "./form-fields.ts";
import { inCommonLayout, isAsync, isOwnWords } from "./own-questions.ts";

const FIELDS_A_PAGE = 5;
const MOST_FIELDS = 25;

type Values = Record<string, ElicitationContentValue>;

/** Undefined where a person could not fill it in. */
function propertiesOf({ properties = {}, required }: ElicitationSchema): Property[] | undefined {
  const known = Object.entries(properties).flatMap(([id, schema]) => {
    const property = propertySchema.safeParse(schema).data;
    return property ? [{ ...property, id, required: required?.includes(id) ?? false }] : [];
  });
  const lacksOne = required?.some((id) => !known.some((property) => property.id === id));
  return lacksOne || known.length > MOST_FIELDS ? undefined : known;
}

function unanswered({ decision }: Answer): CreateElicitationResponse {
  return { action: decision === "lapsed" ? "cancel" : "decline" };
}

/** The page's values, or what is wrong with them. */
function readPage(page: Property[], answers: Record<string, string[]>): Values | string {
  try {
    return Object.fromEntries(
      page.flatMap((property) => {
        const value = answerTo(property, Object.hasOwn(answers, property.id) ? (answers[property.id] ?? []) : []);
        return value === undefined ? [] : [[property.id, value]];
      }),
    );
  } catch (error) {
    if (error instanceof Refusal) return error.message;
    throw error;
  }
}

/** Questions stay together where that costs only their fields for other words, as a message can bring those. */
function pagesOf(properties: Property[]): Property[][] {
  const kept = properties.length > FIELDS_A_PAGE ? properties.filter((each) => !isOwnWords(each)) : properties;
  return Array.from({ length: Math.ceil(kept.length / FIELDS_A_PAGE) }, (_, index) =>
    kept.slice(index * FIELDS_A_PAGE, (index + 1) * FIELDS_A_PAGE),
  );
}

function formOf(message: string, page: Property[]): Form {
  return { kind: "form", message, fields: page.map((each) => ({ ...fieldOf(each), isOwnWords: isOwnWords(each) })) };
}

/** Puts an agent's questions to a person, five at a time. Gives `later` where the answer is to come as a prompt. */
export async function fillForm(
  turn: Turn,
  request: CreateElicitationRequest,
  withdrawn: AbortSignal,
): Promise<CreateElicitationResponse | "later"> {
  const properties = CreateElicitationRequest.isForm(request) ? propertiesOf(request.requestedSchema) : undefined;
  if (!properties) {
    await turn.notify("The agent asked for something that a form in Discord cannot hold, so it was declined.");
    return { action: "decline" };
  }
  if (properties.some(({ _meta }) => _meta?.codex?.isSecret)) {
    await turn.notify(
      "The agent asked for a secret, and was declined. Write no secret here: put it in the agent's `env` in the config.",
    );
    return { action: "decline" };
  }
  if (properties.length === 0) {
    const question = { title: "Go on", detail: request.message, language: "", offersSession: false } as const;
    const answer = await turn.ask(randomUUID(), { kind: "approval", ...question }, withdrawn);
    return answer.decision === "once" ? { action: "accept", content: {} } : unanswered(answer);
  }

  const laidOut = inCommonLayout({ message: request.message, properties });
  const pages = pagesOf(laidOut.properties);
  if (isAsync(request)) {
    for (const page of pages) await turn.askWithoutWaiting(randomUUID(), formOf(laidOut.message, page));
    return "later";
  }

  const content: Values = {};
  let answeredBefore = "";
  for (const [index, page] of pages.entries()) {
    const message = `${laidOut.message}${pages.length > 1 ? ` (${index + 1} of ${pages.length})` : ""}`;
    for (let problem = ""; ; ) {
      const form = { ...formOf(`${problem}${message}`, page), answeredBefore };
      const answer = await turn.ask(randomUUID(), form, withdrawn);
      if (answer.decision !== "submit") return unanswered(answer);
      const values = readPage(page, answer.values);
      if (typeof values !== "string") {
        Object.assign(content, values);
        answeredBefore += `${wholeOf(form)}\n[Answered]\n${answerText(form, answer)}\n`;
        break;
      }
      problem = `${values}\n\n`;
    }
  }
  return { action: "accept", content };
}
