import { createRequire } from "node:module";

export const { version, description }: { version: string; description: string } = createRequire(import.meta.url)(
  "bobbin/package.json",
);
