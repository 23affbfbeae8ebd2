import { TicklessError } from "../../contract/errors.js";
import { pick, storable } from "../../core/json.js";
import { untilFresh } from "../../store/database.js";
import { type FencedOutcome, type Settled, settleAndAdvance } from "../../store/executions/settle.js";
import { sleep } from "../clock.js";
import type { Invocation } from "../invocation.js";
import { describeError } from "../log.js";
import type { Writer } from "../wakeups/writer.js";
import type { Entry } from "./outcome-buffer.js";
import { SETTLE_RETRY_DELAYS_MS } from "./tuning.js";

type Result = Pick<Settled, "due" | "is_any_due">;

/**
 * Settles a batch. If Postgres refuses the batch, it is halved until the entry at fault stands alone, so that the
 * others are still written (P10). If Postgres does not answer, this throws: the batch is dropped, and its rows are
 * claimed again when their leases end.
 */
export async function writeEntries(invocation: Invocation, writer: Writer, entries: Entry[]): Promise<Result> {
  try {
    return await settleThroughOutage(invocation, writer, entries);
  } catch (error) {
    if (isOutage(error)) throw error;
    if (entries.length === 1) return failAlone(invocation, writer, entries[0] as Entry, error);
    const middle = Math.ceil(entries.length / 2);
    const first = await writeEntries(invocation, writer, entries.slice(0, middle));
    const second = await writeEntries(invocation, writer, entries.slice(middle));
    return { ...second, due: [...first.due, ...second.due] };
  }
}

async function failAlone(invocation: Invocation, writer: Writer, entry: Entry, cause: unknown): Promise<Result> {
  // A refused advance can be dropped here, because it is sent again with its execution's outcome.
  if (!entry.outcome) return { due: [], is_any_due: false };
  const fence = pick(entry.outcome, ["id", "schedule_id", "workflow_id", "attempt", "claim_token", "at"]);
  const reason = storable(describeError(cause instanceof TicklessError ? cause.cause : cause));
  invocation.log({ level: "error", event: "outcome_refused", execution_id: fence.id, error: reason });
  const fail = (error: string): FencedOutcome => ({ ...fence, status: "failed", error });
  try {
    const outcome = fail(`Its outcome (${entry.outcome.status}) could not be recorded: ${reason}`);
    return await settleThroughOutage(invocation, writer, [{ ...entry, outcome }]);
  } catch (error) {
    if (isOutage(error)) throw error;
    if (!entry.advance) return { due: [], is_any_due: false };
    const pause_reason = `The next occurrence could not be written: ${reason}`;
    const outcome = fail(`Its schedule was paused, because its next occurrence could not be written: ${reason}`);
    return settleThroughOutage(invocation, writer, [
      { outcome, advance: { ...entry.advance, next: null, pause_reason } },
    ]);
  }
}

async function settleThroughOutage({ clock, database }: Invocation, writer: Writer, entries: Entry[]): Promise<Result> {
  const outcomes = entries.flatMap(({ outcome }) => outcome ?? []);
  const advances = entries.flatMap(({ advance }) => advance ?? []);
  // Repeating a settle that did commit is harmless: an outcome needs its claim's token to be still on the row, and an
  // advance needs its schedule to be still pointing at the row.
  for (let tries = 0; ; tries++) {
    try {
      await writer.touch();
      return await untilFresh(() => settleAndAdvance(database, clock.now(), outcomes, advances));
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
