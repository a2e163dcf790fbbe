/** For how long Bobbin keeps what it has removed or overwritten of somebody's work. */
export const KEPT_DAYS = 7;

/** Something that is kept until its time is up: a ref of a repository, or a folder in the data folder. */
export type KeptWork = { id: string; worker: string; until: number } & (
  | { repository: string; ref: string }
  | { folder: string }
);
