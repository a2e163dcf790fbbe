import type { DiscordStandIn, Fault } from "../../playground/discord/stand-in.ts";
import type { Dice } from "./dice.ts";

/** Begins a fault, and gives what ends it. */
type Outage = (discord: DiscordStandIn, dice: Dice) => () => void;

const failing =
  (share: number, fault: Fault): Outage =>
  (discord, dice) =>
    discord.intercept(() => (dice.chance(share) ? fault : undefined));

const disconnecting =
  (resumable: boolean): Outage =>
  (discord) => {
    discord.pauseGateway();
    discord.disconnect({ resumable });
    return () => discord.resumeGateway();
  };

export const OUTAGES: Outage[] = [
  failing(1, { status: 503 }),
  failing(0.3, { status: 429, retryAfter: 0.5 }),
  failing(0.3, "drop"),
  failing(0.5, "lose-response"),
  disconnecting(true),
  disconnecting(false),
  (discord) => {
    discord.repeatEvents(true);
    return () => discord.repeatEvents(false);
  },
];
