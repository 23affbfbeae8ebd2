import { warmUp } from "../http/warm-up.js";
import type { Tickless } from "./types.js";
import { createTickless } from "./workers.js";

export { TicklessClock } from "./clock-object.js";
export { TicklessSender } from "./sender-object.js";

// Not in `createTickless`: an app that mounts Tickless keeps its start-up to itself.
warmUp();

const { fetch, tick } = createTickless();

/** The whole Worker: `export { default, TicklessClock, TicklessSender } from "tickless/cloudflare"`. */
const worker: Pick<Tickless, "fetch"> & { scheduled(controller: unknown, bindings: unknown): Promise<void> } = {
  fetch,
  scheduled: (_controller, bindings) => tick(bindings),
};

export default worker;
