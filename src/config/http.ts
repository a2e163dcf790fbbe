import { z } from "zod";
import { integer, text } from "./values.ts";

export const http = z
  .strictObject({
    port: integer(0, 65_535).optional().describe("Serves /healthz and /metrics. Unset: off. 0: any free port."),
    host: text.default("127.0.0.1").describe("The address that it listens on. 0.0.0.0 is every one."),
  })
  .prefault({});
