import type { Invocation } from "../invocation.js";
import { FORGET_DRAIN_AFTER_MS, FULL_MEMORY_SHARES } from "./tuning.js";

/**
 * When each drain of an instance was last active. The key is the settings object, because all the invocations of an
 * instance share it.
 */
const instances = new WeakMap<object, Map<string, number>>();

/**
 * Hosts run many invocations in one instance. Each drain's limits on bytes shrink as more drains run beside it, or
 * together they could run the instance out of memory.
 */
export class MemoryShare {
  private readonly drains: Map<string, number>;

  constructor(
    private readonly invocation: Invocation,
    private readonly drainId: string,
  ) {
    this.drains = instances.get(invocation.settings) ?? new Map();
    instances.set(invocation.settings, this.drains);
  }

  /** The fraction of its limits on bytes that this drain may use now, up to 1. */
  fraction(): number {
    const now = this.invocation.clock.now();
    this.drains.set(this.drainId, now);
    for (const [id, heardAt] of this.drains) if (heardAt < now - FORGET_DRAIN_AFTER_MS) this.drains.delete(id);
    return Math.min(FULL_MEMORY_SHARES / this.drains.size, 1);
  }

  release(): void {
    this.drains.delete(this.drainId);
  }
}
