import type { Invocation } from "../invocation.js";

/** So many drains fit in one instance's memory with all the content that each may hold. */
const FULL_SHARES = 2;
/** A drain that the host ended never signs off. One that is alive and claiming is heard from sooner than this. */
const FORGET_AFTER_MS = 30_000;

/** When each drain of an instance was last heard from. The settings are one object for all its invocations. */
const instances = new WeakMap<object, Map<string, number>>();

/** Hosts run many invocations in one instance, so a drain's limits on bytes shrink with the drains beside it. */
export class MemoryShare {
  private readonly drains: Map<string, number>;

  constructor(
    private readonly invocation: Invocation,
    private readonly drainId: string,
  ) {
    this.drains = instances.get(invocation.settings) ?? new Map();
    instances.set(invocation.settings, this.drains);
  }

  /** The part of its limits that this drain may use now, up to 1. */
  fraction(): number {
    const now = this.invocation.clock.now();
    this.drains.set(this.drainId, now);
    for (const [id, heardAt] of this.drains) if (heardAt < now - FORGET_AFTER_MS) this.drains.delete(id);
    return Math.min(FULL_SHARES / this.drains.size, 1);
  }

  release(): void {
    this.drains.delete(this.drainId);
  }
}
