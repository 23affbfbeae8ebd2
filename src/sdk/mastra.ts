export { type TicklessScheduler, ticklessScheduler } from "./mastra/scheduler.js";
export type { TicklessSchedulerOptions } from "./mastra/scheduler-options.js";
