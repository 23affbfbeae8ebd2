import { withTimeout } from "../engine/clock.js";
import type { Database } from "../store/database.js";
import { connect } from "../store/drivers/driver.js";
import { driverOnNode } from "../store/drivers/node.js";
import type { Context } from "./context.js";

/** For the commands that reach Postgres themselves, and not through a deployment. The timeout is for each call. */
export function openDatabase({ clock, patientFetch }: Context, url: string, timeoutMs: number): Database {
  return connect(driverOnNode(url, patientFetch), (work) => withTimeout(clock, timeoutMs, work));
}
