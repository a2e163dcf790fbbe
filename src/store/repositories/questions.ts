import type { Answer, AskedQuestion } from "../../domain/question.ts";
import { sessionIdOf } from "../../domain/session-keys.ts";
import { REPLAY_WINDOW } from "../schema.ts";

import type { Tables } from "../tables.ts";

/** In `directory`: the ids of the forms that were filled in for a session, whose answers go with it. */
export const formsKeyOf = (sessionKey: string): string => `forms/${sessionIdOf(sessionKey)}`;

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

export function questionsRepository({ questions, answers, seen, directory }: Tables): QuestionsRepository {
  return {
    listOpen: () => questions.values(),
    findOpen: (id) => questions.get(id),
    save: (asked) => questions.set(asked.id, asked),
    remove: (id) => questions.delete(id),
    findAnswer: (id) => answers.get(id),
    async saveAnswer(id, answer) {
      const asked = answer.decision === "submit" && (await questions.get(id));
      if (asked) {
        const key = formsKeyOf(asked.sessionKey);
        await directory.set(key, [...((await directory.get(key)) ?? []), id], REPLAY_WINDOW);
      }
      await answers.set(id, answer, REPLAY_WINDOW);
    },
    wasMoved: async (id) => (await seen.get(`moved-question/${id}`)) !== undefined,
    markMoved: (id) => seen.set(`moved-question/${id}`, true, REPLAY_WINDOW),
  };
}
