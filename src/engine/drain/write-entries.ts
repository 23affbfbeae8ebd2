import { TicklessError } from "../../contract/errors.js";
import { isLostRace, untilFresh } from "../../store/database.js";
import { type Claim, type ClaimRequest, settleAndClaim } from "../../store/executions/claim.js";
import {
  type Advance,
  type FencedOutcome,
  type Settled,
  settleAndAdvance,
  settleOneByOne,
} from "../../store/executions/settle.js";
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
  const { outcomes, advances } = split(entries);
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
 * Settles a batch and claims in one query. If that fails, the batch is settled by itself, and the claim is null. After
 * an outage this throws as any claim would, since its leases may have been written.
 */
export async function writeEntriesAndClaim(
  invocation: Invocation,
  entries: Entry[],
  request: ClaimRequest,
): Promise<{ claim: Claim | null; due: number[] }> {
  try {
    return await settleAndClaim(invocation.database, { now: invocation.clock.now(), ...split(entries) }, request);
  } catch (error) {
    const { due } = await writeEntries(invocation, entries);
    if (!isOutage(error)) return { claim: null, due };
    await invocation.wakeups.wakeAt(due);
    throw error;
  }
}

function split(entries: Entry[]): { outcomes: FencedOutcome[]; advances: Advance[] } {
  return {
    outcomes: entries.flatMap(({ outcome }) => outcome ?? []),
    advances: entries.flatMap(({ advance }) => advance ?? []),
  };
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
  return error instanceof TicklessError && !isLostRace(error);
}
