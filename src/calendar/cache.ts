/** Remembers results of a pure function. It starts afresh when full, so callers' input cannot grow it. */
export class BoundedCache<Key, Value extends NonNullable<unknown>> {
  private readonly entries = new Map<Key, Value>();
  private readonly capacity: number;

  constructor(capacity: number) {
    this.capacity = capacity;
  }

  get(key: Key, compute: () => Value): Value {
    let value = this.entries.get(key);
    if (value === undefined) {
      value = compute();
      if (this.entries.size >= this.capacity) this.entries.clear();
      this.entries.set(key, value);
    }
    return value;
  }
}
