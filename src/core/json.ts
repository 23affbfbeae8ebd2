/** Whether arrays and objects nest more than `levels` deep. */
export function isDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((member) => isDeeperThan(member, levels - 1));
}

/** Whether two values are the same JSON, whatever the order of their keys. */
export function isSameJson(a: unknown, b: unknown): boolean {
  return canonicalJson(a) === canonicalJson(b);
}

export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_name, member) => withSortedKeys(member));
}

export function withSortedKeys(value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

export function byteLength(text: string): number {
  return new TextEncoder().encode(text).length;
}

/** The start of untrusted text, without the NUL and lone surrogates that would fail a whole batch in Postgres. */
export function storable(text: string, maxLength: number = text.length): string {
  return text.slice(0, maxLength).replace(/[\0\p{Surrogate}]/gu, "\uFFFD");
}

export function pick<T, Key extends keyof T>(source: T, keys: readonly Key[]): Pick<T, Key> {
  return Object.fromEntries(keys.map((key) => [key, source[key]])) as Pick<T, Key>;
}
