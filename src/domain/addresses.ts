export const DISCORD_ADDRESS = "discord";

export const workerAddress = (worker: string): string => `worker/${worker}`;

/** The name of the worker inside `bobbin start`. It is fixed, so a data folder can move between machines. */
export const LOCAL_WORKER = "local";
