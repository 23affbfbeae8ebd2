import { RESERVED_CALLS } from "./budget.js";
import type { Invocation } from "./invocation.js";
import type { Lanes } from "./lanes.js";
import type { Ledger } from "./ledger.js";
import type { Tally } from "./tally.js";

const MAX_CLAIM_ROWS = 250;
export const MAX_CLAIM_BYTES = 2 * 1024 * 1024;
/** A touch, a settle and a publish, and the same again for the last write. */
const CALLS_FOR_TWO_WRITES = 6;
/** Gathers outcomes for longer, yet inside the 5 s that a lease has left at the least. */
const THRIFTY_LINGER_MS = 3000;

/** What a drain can afford next, given its host's budget and the pace of its lanes. */
export class Allowance {
  /** Rows that need no request, such as those being parked, take no lane and so come in full batches. */
  lastClaimWasRuled = false;

  constructor(
    private readonly invocation: Invocation,
    private readonly lanes: Lanes,
    private readonly tally: Tally,
    private readonly firstClaimSize: number,
  ) {}

  isSpent(elapsedMs: number): boolean {
    return (
      this.spareExecutions() <= 0 || elapsedMs >= this.invocation.settings.budget.claimForMs || this.spareCalls() < 2
    );
  }

  /** About what can start in the next second. */
  claimSize(): number {
    const freeLanes = this.invocation.settings.budget.lanes - this.lanes.inFlight;
    const wanted = this.lastClaimWasRuled ? MAX_CLAIM_ROWS : (this.lanes.pace() ?? this.firstClaimSize);
    const size = Math.max(Math.ceil(wanted), freeLanes, 1);
    return Math.min(size, MAX_CLAIM_ROWS, this.spareExecutions(), this.spareCalls() - 1);
  }

  /** The next batch is claimed while the last one is still being sent, so that the lanes do not run dry. */
  hasRoomToClaim(): boolean {
    const { inFlight, waiting, waitingBytes } = this.lanes;
    if (waiting === 0 && inFlight < this.invocation.settings.budget.lanes) return true;
    const pace = this.lanes.pace() ?? 0;
    return pace > inFlight && waiting < Math.min(pace, MAX_CLAIM_ROWS) / 4 && waitingBytes < MAX_CLAIM_BYTES / 2;
  }

  /** Short of subrequests, writes are fewer. They never wait for the slowest request, which may outlast other leases. */
  writeAt({ writeAt, hasAdvances }: Ledger): number | null {
    if (writeAt === null || this.lanes.isIdle || this.spareCalls() > 0) return writeAt;
    if (this.lanes.waiting > 0 || this.invocation.meter.remaining < CALLS_FOR_TWO_WRITES) return null;
    return writeAt + (hasAdvances ? 0 : THRIFTY_LINGER_MS);
  }

  private spareCalls(): number {
    return this.invocation.meter.remaining - this.lanes.waiting - this.lanes.inFlight - RESERVED_CALLS;
  }

  /** A row that was handed back has cost next to no CPU time. */
  private spareExecutions(): number {
    const { claimed, handed_back = 0 } = this.tally.counts;
    return this.invocation.settings.budget.executions - claimed + handed_back;
  }
}
