import { z } from "zod";
import type { Property } from "./form-fields.ts";

const asyncRequest = z.object({ _meta: z.object({ codex: z.object({ delivery: z.literal("async") }) }) });

export interface AgentForm {
  message: string;
  properties: Property[];
}

/** Whether codex goes on working while it asks. */
export const isAsync = (request: unknown): boolean => asyncRequest.safeParse(request).success;

/** The field that claude and codex add to each choice, for an answer that is none of the options. */
export const isOwnWords = ({ id, _meta }: Property): boolean =>
  _meta?.codex?.role === "user_note" || /^question_\d+_custom$/.test(id);

/** Gives codex's questions the layout of claude's: a short header as the title, and a lone question as the message. */
export function inCommonLayout({ message, properties }: AgentForm): AgentForm {
  const questions = properties.filter((property) => !isOwnWords(property));
  if (!questions.some(({ _meta }) => _meta?.codex)) return { message, properties };
  const [only] = questions.length === 1 ? questions : [];
  const hasNote = (id: string): boolean => properties.some(({ _meta }) => _meta?.codex?.questionId === id);
  const swapped = (property: Property): Property => ({
    ...property,
    title: property.description || property.title,
    description: property === only || !property.description ? undefined : property.title,
    required: property.required && !hasNote(property.id),
  });
  return {
    message: only?.title || "Please answer the following questions.",
    properties: properties.map((property) => (isOwnWords(property) ? property : swapped(property))),
  };
}
