import type { Answer, AskedQuestion } from "../../domain/question.ts";
import { REPLAY_WINDOW } from "../schema.ts";

import type { Tables } from "../tables.ts";

/** Open questions to people, and the answers. */
export interface QuestionsRepository {
  listOpen(): Promise<AskedQuestion[]>;
  findOpen(id: string): Promise<AskedQuestion | undefined>;
  save(asked: AskedQuestion): Promise<void>;
  remove(id: string): Promise<void>;
  findAnswer(id: string): Promise<Answer | undefined>;
  saveAnswer(id: string, answer: Answer): Promise<void>;
  /** Whether it was posted again elsewhere, as its thread could not show it. */
  wasMoved(id: string): Promise<boolean>;
  markMoved(id: string): Promise<void>;
}

export function questionsRepository({ questions, answers, seen }: Tables): QuestionsRepository {
  return {
    listOpen: () => questions.values(),
    findOpen: (id) => questions.get(id),
    save: (asked) => questions.set(asked.id, asked),
    remove: (id) => questions.delete(id),
    findAnswer: (id) => answers.get(id),
    saveAnswer: (id, answer) => answers.set(id, answer, REPLAY_WINDOW),
    wasMoved: async (id) => (await seen.get(`moved-question/${id}`)) !== undefined,
    markMoved: (id) => seen.set(`moved-question/${id}`, true, REPLAY_WINDOW),
  };
}
