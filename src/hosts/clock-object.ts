import { AlarmObject } from "../engine/wakeups/alarm/object.js";
import type { ObjectStorage } from "../engine/wakeups/alarm/protocol.js";
import { schedulerForObjects } from "./worker-wiring.js";

/** The Durable Object whose alarm wakes a Worker that has no QStash. Bind it as `TICKLESS_CLOCK`. */
export class TicklessClock {
  readonly #object: AlarmObject;

  constructor(state: { storage: unknown }, bindings: unknown) {
    const invoke: ConstructorParameters<typeof AlarmObject>[1] = () => schedulerForObjects(bindings).invoke();
    this.#object = new AlarmObject(state.storage as ObjectStorage, invoke, Date.now);
  }

  fetch(call: Request): Promise<Response> {
    return this.#object.fetch(call);
  }

  alarm(): Promise<void> {
    return this.#object.alarm();
  }
}
