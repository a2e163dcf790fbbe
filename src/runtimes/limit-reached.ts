import { Refusal } from "../base/errors.ts";
import type { LimitReport } from "../domain/usage-limit.ts";

/** A usage limit. It parks a turn, where any other refusal ends it. */
export class LimitReached extends Refusal {
  override readonly name = "LimitReached";
  readonly report: LimitReport;

  constructor(report: LimitReport) {
    super(report.text);
    this.report = report;
  }
}
