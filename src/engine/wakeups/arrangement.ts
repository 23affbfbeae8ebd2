import type { WakeupsName } from "../../contract/vocabulary.js";
import type { OutsideCall } from "../../store/database.js";
import type { Invocation } from "../invocation.js";
import type { Wakeups } from "./wakeups.js";

/** One way to wake the engine. Each has a folder beside this file. */
export interface Arrangement {
  name: WakeupsName;
  /** Called once for each invocation, whose `wakeups` is the result and so cannot be read yet. It must do no I/O. */
  open(invocation: Invocation, outside: Outside): Wakeups;
}

/** How an arrangement reaches its services. */
export interface Outside {
  /** Runs a call under a timeout, and counts it against the invocation's subrequests. */
  within(timeoutMs: number): OutsideCall;
  /** Takes the place of the global fetch. */
  fetch?: typeof fetch;
}
