import { Refusal } from "../../base/errors.ts";
import type { Settings } from "../../config/settings.ts";
import { findOnPath } from "../programs/find-program.ts";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];

export const findChromium = (settings: Settings): string | undefined =>
  NAMES.map((name) => findOnPath(name, settings)).find(Boolean);

export function requireChromium(settings: Settings): string {
  const chromium = findChromium(settings);
  if (!chromium) throw new Refusal("Chromium is not on Bobbin's PATH. Install it.");
  return chromium;
}
