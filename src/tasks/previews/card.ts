import { oneLine, quote } from "../../base/text.ts";
import type { CardPart } from "../../domain/card.ts";
import type { PagePreview, Preview } from "../../domain/preview.ts";
import type { Task } from "../../domain/task.ts";
import type { HostContext } from "../../host/lifecycle/feature.ts";
import { findPicture } from "./pictures.ts";

/** With a log beside them, they stay under Discord's limit for a request. */
const MOST_PICTURES = 4;
const MOST_FAULTS = 3;

const namesOf = (pages: PagePreview[]): string => pages.map(({ page }) => quote(page, 40)).join(", ");

function fileNameOf(page: string, position: number): string {
  const words = page.match(/[a-z0-9]+/gi) ?? ["home"];
  return `${position}-${words.join("-").slice(0, 40)}-before-after.png`;
}

export function previewLines({ pages, problem }: Pick<Preview, "pages" | "problem">): string[] {
  if (problem) return [`🖼️ No pictures. ${oneLine(problem, 400)}`];
  const changed = pages.filter(({ looks }) => looks === "changed");
  const same = pages.filter(({ looks }) => looks === "same");
  const faults = pages.flatMap(({ page, fault }) => {
    if (!fault) return [];
    const what = fault.isNew ? `now ${fault.kind}` : `${fault.kind}, as on the base`;
    return `⚠️ ${quote(page, 40)} ${what}: ${quote(fault.detail, 120)}`;
  });
  const further = pages.filter(({ fault }) => fault).slice(MOST_FAULTS);
  const unchanged = same.length === pages.length ? "No page changed" : `${namesOf(same)} did not change`;
  return [
    ...(changed.length > 0 ? [`🖼️ ${namesOf(changed)} changed`] : []),
    ...(changed.length === 0 && same.length > 0 ? [`🖼️ ${unchanged}`] : []),
    ...faults.slice(0, MOST_FAULTS),
    ...(further.length > 0 ? [`⚠️ Also failing: ${namesOf(further)}`] : []),
  ];
}

export async function previewPart(host: HostContext, task: Task): Promise<CardPart> {
  const { preview } = task;
  if (preview?.tree !== task.tree || preview.from !== task.from) return {};
  const changed = [...preview.pages.entries()].filter(([, { looks }]) => looks === "changed");
  const pictures: CardPart["pictures"] = [];
  for (const [index, { page }] of changed.slice(0, MOST_PICTURES)) {
    const data = await findPicture(host, task, index);
    if (data) pictures.push({ name: fileNameOf(page, pictures.length + 1), base64: data.toString("base64") });
  }
  const some = pictures.length < changed.length ? `, for the first ${pictures.length}` : "";
  const legend = pictures.length > 0 ? [`-# Before on the left, after on the right${some}`] : [];
  return { lines: [...previewLines(preview), ...legend], pictures };
}
