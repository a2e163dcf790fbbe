import type { Project } from "../../domain/project.ts";
import type { TaskHost } from "../context.ts";
import { allProjects } from "./registry.ts";
import { checkoutOf } from "./repository.ts";
import { hasThrowAwayCheckout, removeThrowAwayCheckout } from "./throw-away-checkout.ts";

type CheckoutNamer = (host: TaskHost, project: Project) => string;

/** A stop of Bobbin leaves a background job's checkout behind, and its project may never run that job again. */
export async function removeLeftCheckouts(host: TaskHost, namers: CheckoutNamer[]): Promise<void> {
  for (const project of await allProjects(host)) {
    for (const name of namers.map((nameOf) => nameOf(host, project))) {
      if (!(await hasThrowAwayCheckout(host, name))) continue;
      const run = async (): Promise<void> => removeThrowAwayCheckout(host, name, await checkoutOf(host, project));
      host.background.want({ key: `remove/${name}`, version: "", run });
    }
  }
}
