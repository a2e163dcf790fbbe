import { randomUUID } from "node:crypto";
import type { ElicitationContentValue, ElicitationSchema } from "@agentclientprotocol/sdk";
import { CreateElicitationRequest, type CreateElicitationResponse } from "@agentclientprotocol/sdk";
import { Refusal } from "../../base/errors.ts";
import type { Answer } from "../../domain/question.ts";
import type { Turn } from "../runtime.ts";
import { answerTo, fieldOf, type Property, propertySchema } from "./form-fields.ts";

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

/** Puts an agent's questions to a person, five at a time. */
export async function fillForm(
  turn: Turn,
  request: CreateElicitationRequest,
  withdrawn: AbortSignal,
): Promise<CreateElicitationResponse> {
  const properties = CreateElicitationRequest.isForm(request) ? propertiesOf(request.requestedSchema) : undefined;
  if (!properties) {
    await turn.notify("The agent asked for something that a form in Discord cannot hold, so it was declined.");
    return { action: "decline" };
  }
  if (properties.length === 0) {
    const question = { title: "Go on", detail: request.message, language: "", offersSession: false } as const;
    const answer = await turn.ask(randomUUID(), { kind: "approval", ...question }, withdrawn);
    return answer.decision === "once" ? { action: "accept", content: {} } : unanswered(answer);
  }

  const content: Values = {};
  const pages = Math.ceil(properties.length / FIELDS_A_PAGE);
  let problem = "";
  for (let index = 0; index < pages; ) {
    const page = properties.slice(index * FIELDS_A_PAGE, (index + 1) * FIELDS_A_PAGE);
    const message = `${problem}${request.message}${pages > 1 ? ` (${index + 1} of ${pages})` : ""}`;
    const answer = await turn.ask(randomUUID(), { kind: "form", message, fields: page.map(fieldOf) }, withdrawn);
    if (answer.decision !== "submit") return unanswered(answer);
    const values = readPage(page, answer.values);
    problem = typeof values === "string" ? `${values}\n\n` : "";
    if (problem) continue;
    Object.assign(content, values);
    index++;
  }
  return { action: "accept", content };
}
