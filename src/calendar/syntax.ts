// Checks of text that need no library, for the SDK, whose bundles hold none, and for the settings.
export { checkCron, looksLikeCron } from "./cron/syntax.js";
export { parseDelay, readWorkingDayCount } from "./input/delay.js";
export { looksLikeWindowsZone, resolveZone } from "./zones/name.js";
