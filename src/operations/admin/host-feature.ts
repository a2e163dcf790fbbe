import { statfs } from "node:fs/promises";
import { version } from "../../base/version.ts";
import type { HostContext, HostFeature } from "../../host/lifecycle/feature.ts";
import { ADMIN, type ProcessStatus } from "./contract.ts";
import { reloadSettings } from "./reload.ts";

export function admin(host: HostContext): HostFeature {
  const { settings, clock, faults } = host;
  const startedAt = clock.monotonic();

  async function status(): Promise<ProcessStatus> {
    const { bavail, blocks, bsize } = await statfs(settings.dataDir);
    return {
      version,
      uptimeMs: clock.monotonic() - startedAt,
      disk: { freeBytes: bavail * bsize, totalBytes: blocks * bsize },
      faults: settings.secrets.hideIn([...faults]),
    };
  }

  return { contracts: [ADMIN.servedBy({ reload: () => reloadSettings(host), status })] };
}
