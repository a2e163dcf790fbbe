import type { Fault } from "../../base/faults.ts";
import { defineContract } from "../../transport/contracts/contract.ts";
import type { ReloadReport } from "./reload.ts";

export interface ProcessStatus {
  version: string;
  uptimeMs: number;
  /** Of the data folder's disk. */
  disk: { freeBytes: number; totalBytes: number };
  faults: Fault[];
}

export interface AdminApi {
  reload(input: Record<string, never>): Promise<ReloadReport>;
  status(input: Record<string, never>): Promise<ProcessStatus>;
}

export const ADMIN = defineContract<AdminApi>("admin");
