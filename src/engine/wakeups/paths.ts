export const WAKE_PATH = "/engine/wake";
export const TICK_PATH = "/engine/tick";
