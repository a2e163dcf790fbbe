// Installs the pnpm workspace once, and records what the registry serves, so that its test needs no network.
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Developer } from "./developer.ts";
import { serveRegistry } from "./registry.ts";
import { PNPM_WORKSPACE } from "./repositories.ts";

const registry = await serveRegistry({ isRecording: true });
await new Developer(mkdtempSync(join(tmpdir(), "record-")), registry.url).create(PNPM_WORKSPACE);
registry.close();
