import { Unreachable } from "../base/errors.ts";
import type { Activity } from "../domain/activity.ts";
import { workerAddress } from "../domain/addresses.ts";
import type { Contract } from "./contracts/contract.ts";
import { SESSION_CONTROL } from "./contracts/session-control.ts";
import type { Services } from "./services.ts";

export async function unlessUnreachable<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof Unreachable) return undefined;
    throw error;
  }
}

/** Asks every running worker. One that does not answer is left out, so it holds up nobody else's sessions. */
export async function askAll<Api, T>(
  services: Services,
  contract: Contract<Api>,
  ask: (api: Api) => Promise<T>,
): Promise<[string, T][]> {
  const answers = (await services.liveWorkers()).map(async (worker): Promise<[string, T][]> => {
    const answer = await unlessUnreachable(ask(contract.at(services.bus, workerAddress(worker))));
    return answer === undefined ? [] : [[worker, answer]];
  });
  return (await Promise.all(answers)).flat();
}

export async function activityEverywhere(services: Services): Promise<Map<string, Activity>> {
  const answers = await askAll(services, SESSION_CONTROL, (api) => api.activity({}));
  return new Map(answers.flatMap(([, list]) => list.map((activity) => [activity.key, activity])));
}
