import { createTickless } from "./node.js";
import type { Tickless } from "./types.js";

/** The whole function: `export { default } from "tickless/vercel"`. Vercel's cron requests `/engine/tick`. */
const vercelFunction: Pick<Tickless, "fetch"> = { fetch: createTickless().fetch };

export default vercelFunction;
