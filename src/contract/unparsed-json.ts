/** An object or array that stays text, since many of them parsed at once would not fit in memory. */
export class UnparsedJson {
  constructor(readonly text: string) {}

  toJSON(): unknown {
    return JSON.parse(this.text);
  }
}

export function parsed(value: unknown): unknown {
  return value instanceof UnparsedJson ? value.toJSON() : value;
}
