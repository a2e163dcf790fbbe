import { HOUR, SECOND } from "../../src/base/clock.ts";

/** Sets the time of day to just past a full hour, so that no cron schedule comes due by itself during a test. */
export const stepToStartOfHour = ({ clock }) => clock.step(HOUR - (clock.now() % HOUR) + SECOND);
