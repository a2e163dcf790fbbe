import type { PreviewSettings } from "../../../domain/preview.ts";

/** The top folder of a repository. */
export interface TopFolder {
  /** Of its files and folders. */
  names: string[];
  /** Empty where there is no such file. */
  read(name: string): Promise<string>;
}

/** What one language's files suggest. */
export interface Stack {
  /** The file that tells most about it. */
  file: string;
  /** What its commands need on PATH. */
  programs: string[];
  setup?: string;
  checks: string[];
  preview?: PreviewSettings;
}

export type DetectStack = (top: TopFolder) => Promise<Stack | undefined>;

export const firstOf = ({ names }: TopFolder, ...wanted: string[]): string | undefined =>
  wanted.find((name) => names.includes(name));

/** A file that is no JSON says nothing. The set-up's own tool then names what is wrong with it. */
export async function readJson(top: TopFolder, name: string): Promise<unknown> {
  const text = await top.read(name);
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
