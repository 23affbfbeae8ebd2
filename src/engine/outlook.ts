import type { Claim } from "../store/claim.js";

/** Waits between claims that found due rows but could lock none. After the last, a wake takes over. */
const CONTENDED_DELAYS_MS = [10, 20, 40, 80, 150, 300, 600];

/** What a drain knows of the due work that it has not claimed, and so when it should claim again. */
export class Outlook {
  /** About how many due rows are unclaimed. */
  backlog = 0;
  otherDrains = 0;
  gaveUp = false;
  learnedAt = 0;
  private expected: number[];
  private passedOver: string[] = [];
  private crowdedOut = false;
  private contendedClaims = 0;

  constructor(firstLookAt: number) {
    this.expected = [firstLookAt];
  }

  get mayHaveLeftWork(): boolean {
    return this.expected.length > 0 || this.passedOver.length > 0 || this.crowdedOut;
  }

  /** When to claim next, or null if there is no reason to. */
  lookAt(stuckWorkflows: string[], isIdle: boolean): number | null {
    const canServeAgain = this.passedOver.some((id) => !stuckWorkflows.includes(id)) || (this.crowdedOut && isIdle);
    if (canServeAgain) return 0;
    return this.expected.length > 0 ? Math.min(...this.expected) : null;
  }

  expect(time: number): void {
    this.expected.push(time);
  }

  /** Removes and returns the expected times that are still ahead. */
  takeLaterThan(now: number): number[] {
    const later = this.expected.filter((time) => time > now);
    this.expected = this.expected.filter((time) => time <= now);
    return later;
  }

  learn(claim: Claim, asked: { at: number; excludedWorkflows: string[]; counted: boolean; wasIdle: boolean }): void {
    this.learnedAt = asked.at;
    const taken = claim.executions.length;
    this.expected = this.expected.filter((time) => time > asked.at);
    this.passedOver = asked.excludedWorkflows;
    // A drain that was turned away looks once more when its own work is done: the older ones may have left by then.
    this.crowdedOut = claim.crowded && (taken > 0 || !asked.wasIdle);
    if (asked.counted) this.otherDrains = claim.other_drains;
    const isExact = asked.excludedWorkflows.length === 0 && (asked.counted || claim.remaining === 0);
    this.backlog = isExact ? claim.remaining : Math.max(this.backlog - taken, claim.remaining);

    const isContended = claim.remaining > 0 && taken === 0;
    const delay = isContended ? CONTENDED_DELAYS_MS[this.contendedClaims] : 0;
    this.contendedClaims = isContended ? this.contendedClaims + 1 : 0;
    this.gaveUp = delay === undefined;
    if (claim.remaining > 0 && delay !== undefined) this.expect(asked.at + delay);
  }
}
