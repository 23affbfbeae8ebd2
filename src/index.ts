// On Workers, package.json's `workerd` condition leads to hosts/workers.ts instead, under these same types.
export { TicklessClock } from "./hosts/clock-object.js";
export { createTickless } from "./hosts/node.js";
export { TicklessSender } from "./hosts/sender-object.js";
export type { LogEntry, Tickless, TicklessOptions } from "./hosts/types.js";
