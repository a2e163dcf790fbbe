import type { Answer, AskedQuestion } from "../../domain/question.ts";
import { sessionIdOf } from "../../domain/session-keys.ts";
import { REPLAY_WINDOW } from "../schema.ts";
import type { Tables } from "../tables.ts";

/** In `directory`: the ids of the forms that were filled in for a session, whose answers go with it. */
export const formsKeyOf = (sessionKey: string): string => `forms/${sessionIdOf(sessionKey)}`;

/** Open questions to people, and the answers. */
export function questionsRepository({ questions, answers, seen, directory }: Tables) {
  return {
    listOpen: (): Promise<AskedQuestion[]> => questions.values(),
    findOpen: (id: string): Promise<AskedQuestion | undefined> => questions.get(id),
    save: (asked: AskedQuestion): Promise<void> => questions.set(asked.id, asked),
    remove: (id: string): Promise<void> => questions.delete(id),
    findAnswer: (id: string): Promise<Answer | undefined> => answers.get(id),
    async saveAnswer(id: string, answer: Answer): Promise<void> {
      const asked = answer.decision === "submit" && (await questions.get(id));
      if (asked) {
        const key = formsKeyOf(asked.sessionKey);
        await directory.set(key, [...((await directory.get(key)) ?? []), id], REPLAY_WINDOW);
      }
      await answers.set(id, answer, REPLAY_WINDOW);
    },
    /** Whether it was posted again elsewhere, as its thread could not show it. */
    wasMoved: async (id: string): Promise<boolean> => (await seen.get(`moved-question/${id}`)) !== undefined,
    markMoved: (id: string): Promise<void> => seen.set(`moved-question/${id}`, true, REPLAY_WINDOW),
  };
}
