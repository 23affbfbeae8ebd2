import type { Tickless } from "./types.js";
import { createTickless } from "./workers.js";

const { fetch, tick } = createTickless();

/** The whole Worker: `export { default } from "tickless/cloudflare"`. */
const worker: Pick<Tickless, "fetch"> & { scheduled(controller: unknown, bindings: unknown): Promise<void> } = {
  fetch,
  scheduled: (_controller, bindings) => tick(bindings),
};

export default worker;
