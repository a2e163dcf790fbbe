import { pullRequest } from "./pull-requests/method.ts";
import { merge } from "./shipping/merge.ts";
import type { ShipMethod } from "./shipping/method.ts";

/** In the order of their buttons on a card. */
export const SHIP_METHODS: ShipMethod[] = [pullRequest, merge];
