import { TicklessError } from "../../contract/errors.js";
import { untilFresh } from "../../store/database.js";
import { type Settled, settleAndAdvance, settleOneByOne } from "../../store/executions/settle.js";
import { sleep } from "../clock.js";
import type { Invocation } from "../invocation.js";
import type { Entry } from "./outcome-buffer.js";
import { SETTLE_RETRY_DELAYS_MS } from "./tuning.js";

type Result = Pick<Settled, "due" | "is_any_due">;

/**
 * Settles a batch. If Postgres refuses the batch, its entries are written one by one, so that only the one at fault
 * suffers (P10). If Postgres does not answer, this throws: the batch is dropped, and its rows are claimed again when
 * their leases end.
 */
export async function writeEntries(invocation: Invocation, entries: Entry[]): Promise<Result> {
  const { clock, database, log } = invocation;
  const outcomes = entries.flatMap(({ outcome }) => outcome ?? []);
  const advances = entries.flatMap(({ advance }) => advance ?? []);
  try {
    return await throughOutage(invocation, () => settleAndAdvance(database, clock.now(), outcomes, advances));
  } catch (error) {
    if (isOutage(error)) throw error;
  }
  const { refusals, ...result } = await throughOutage(invocation, () =>
    untilFresh(() => settleOneByOne(database, clock.now(), entries)),
  );
  for (const refusal of refusals) log({ level: "error", event: "outcome_refused", ...refusal });
  return result;
}

/**
 * Repeating a settle that did commit is harmless: an outcome needs its claim's token to be still on the row, and an
 * advance needs its schedule to be still pointing at the row.
 */
async function throughOutage<T>({ clock, wakeups }: Invocation, settle: () => Promise<T>): Promise<T> {
  for (let tries = 0; ; tries++) {
    try {
      await wakeups.beforeWrite();
      return await settle();
    } catch (error) {
      const delay = SETTLE_RETRY_DELAYS_MS[tries];
      if (delay === undefined || !isOutage(error)) throw error;
      await sleep(clock, delay);
    }
  }
}

function isOutage(error: unknown): boolean {
  return error instanceof TicklessError && error.code !== "conflict";
}
