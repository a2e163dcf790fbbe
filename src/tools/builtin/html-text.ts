import type { Computation } from "../../base/compute.ts";

type Page = { html: string; base: string };
type Library = typeof import("html-to-text");

/** The parser's time grows with the square of the nesting, and even a plain page of 2 MB takes it a second. */
export const HTML_TO_TEXT: Computation<Page, string, Library> = {
  run: htmlToText,
  library: "html-to-text",
  advice: "The page's HTML is too tangled to read. Try another source.",
};

function htmlToText({ html, base }: Page, { convert }: Library): string {
  const absolute = (link: string): string => (URL.canParse(link, base) ? new URL(link, base).href : link);
  return convert(html, {
    wordwrap: false,
    limits: { maxDepth: 200 },
    selectors: [
      {
        selector: "a",
        options: {
          hideLinkHrefIfSameAsText: true,
          pathRewrite: (link: string) => (link.startsWith("#") ? link : absolute(link)),
        },
      },
      ...["h1", "h2", "h3", "h4", "h5", "h6"].map((selector) => ({ selector, options: { uppercase: false } })),
      ...["img", "svg", "nav", "template"].map((selector) => ({ selector, format: "skip" })),
      { selector: "tr", format: "block", options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } },
      ...["td", "th"].map((selector) => ({
        selector,
        format: "inlineSurround",
        options: { prefix: "", suffix: " | " },
      })),
    ],
  });
}
