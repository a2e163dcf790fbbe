import { beforeAll } from "vitest";
import { startPostgres } from "./server.ts";

beforeAll(startPostgres);
