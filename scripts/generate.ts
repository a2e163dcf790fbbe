import { readFileSync, writeFileSync } from "node:fs";
import { generatedFiles } from "./generated.ts";

for (const [path, text] of Object.entries(generatedFiles((file) => readFileSync(file, "utf8")))) {
  writeFileSync(path, text);
}
