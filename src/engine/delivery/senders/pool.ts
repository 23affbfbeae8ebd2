// This file chooses the sender object for each group. protocol.ts explains sender objects.
import type { ObjectNamespace } from "../../durable-objects.js";
import { GROUP_SIZE } from "./tuning.js";

/** What the invocations of an isolate know about its sender objects. No other isolate has their ids. */
export interface Fleet {
  namespace: ObjectNamespace;
  /**
   * The ids of objects that have no request open. The one at the end was used most recently, and so is the likeliest to
   * be in memory.
   */
  idle: unknown[];
  /** Until when objects count as working, because one has just accepted a call. */
  provenUntil: number;
  /** When the objects were last found not to work. */
  failedAt: number;
}

export function newFleet(namespace: ObjectNamespace): Fleet {
  return { namespace, idle: [], provenUntil: 0, failedAt: Number.NEGATIVE_INFINITY };
}

export interface SenderObject {
  id: unknown;
  open: number;
}

/**
 * The objects that one invocation is using. No other uses them meanwhile, so their connections can be counted here, and
 * an invocation that dies takes its counts with it.
 */
export class Pool {
  private readonly busy = new Set<SenderObject>();

  constructor(private readonly fleet: Fleet) {}

  /** An object is billed for its time however many requests it has open, so the fullest one with room is taken. */
  take(connections: number): SenderObject {
    let fullest: SenderObject | undefined;
    for (const object of this.busy) {
      if (object.open + connections <= GROUP_SIZE && object.open > (fullest?.open ?? 0)) fullest = object;
    }
    const object = fullest ?? { id: this.fleet.idle.pop() ?? this.fleet.namespace.newUniqueId(), open: 0 };
    object.open += connections;
    this.busy.add(object);
    return object;
  }

  freeConnection(object: SenderObject): void {
    if (--object.open === 0 && this.busy.delete(object)) this.fleet.idle.push(object.id);
  }

  /** After a failed call, nobody knows how many of the object's connections are in use. */
  discard(object: SenderObject): void {
    this.busy.delete(object);
  }
}
