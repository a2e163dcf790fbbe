import { followUpdates } from "./api.ts";
import { App, alertOf } from "./app.ts";
import { refreshRelativeTimes } from "./time.ts";

let app: App | undefined;

// A new link to the same port differs only in its token, for which a browser loads nothing.
addEventListener("hashchange", () => location.reload());
setInterval(refreshRelativeTimes, 1000);

followUpdates(({ welcome, channels }) => {
  if (welcome) {
    app = new App(welcome);
    document.body.append(app.node);
  }
  app?.update(channels);
}).catch((error: unknown) => document.body.prepend(alertOf("banner", error)));
