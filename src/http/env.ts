import type { Invocation } from "../engine/invocation.js";

/** What every router finds in `c.env`. */
export type AppEnv = { Bindings: Invocation };
