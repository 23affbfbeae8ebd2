export { type TicklessScheduler, ticklessScheduler } from "./mastra/scheduler.js";
export type { TicklessSchedulerOptions } from "./mastra/scheduler-options.js";
export { type MastraHandler, type MastraOptions, type MastraSettings, serveMastra } from "./mastra/serve.js";
