import { claim } from "./claim.js";
import { helpers } from "./helpers.js";
import { limits } from "./limits.js";
import { locks } from "./locks.js";
import { replay } from "./replay.js";
import { settle } from "./settle.js";
import { tables } from "./tables.js";
import { writeSchedules } from "./write-schedules.js";

export const initial: string[] = [tables, helpers, locks, limits, claim, settle, replay, writeSchedules].flat();
