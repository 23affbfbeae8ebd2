export type { Invocation } from "../../src/testing/invocations.js";
