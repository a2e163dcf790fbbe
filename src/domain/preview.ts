/** How a project's pages are served, and which of them to look at. */
export interface PreviewSettings {
  run: string;
  url: string;
  /** Each starts with a slash, and is appended to `url`. */
  pages: string[];
}

/** Something that went wrong on a page. `detail` is the page's own text. */
export interface PageFault {
  kind: "throws" | "fails to load" | "shows a secret";
  detail: string;
}

export interface PagePreview {
  page: string;
  /** Unset where the change has no picture of it. */
  looks?: "same" | "changed";
  /** `isNew`: the base does not have it. */
  fault?: PageFault & { isNew: boolean };
}

/** What a change does to a project's pages. */
export interface Preview {
  /** Stands for the change, its base and the settings, so that each such set is tried once. */
  version: string;
  /** The task's, at the time. */
  from: string;
  tree: string;
  /** Empty where only tests and docs have changed. */
  pages: PagePreview[];
  /** Why there are no pictures, with outside text in `quote`. */
  problem?: string;
}

/** The address, if it is a web page on localhost. The scheme may be left out. */
export function localUrlOf(typed: string): URL | undefined {
  const address = typed.includes("://") ? typed.trim() : `http://${typed.trim()}`;
  if (!URL.canParse(address)) return undefined;
  const url = new URL(address);
  return /^https?:$/.test(url.protocol) && ["localhost", "127.0.0.1", "[::1]"].includes(url.hostname) ? url : undefined;
}
