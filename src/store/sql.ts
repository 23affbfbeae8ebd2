/** SQL text with its values kept apart. Nested fragments are spliced in; anything else becomes a parameter. */
export class Sql {
  constructor(
    private readonly texts: readonly string[],
    private readonly values: readonly unknown[],
  ) {}

  render(params: unknown[] = []): { text: string; params: unknown[] } {
    let text = this.texts[0] ?? "";
    this.values.forEach((value, index) => {
      text += value instanceof Sql ? value.render(params).text : `$${params.push(value)}`;
      text += this.texts[index + 1];
    });
    return { text, params };
  }
}

export function sql(texts: TemplateStringsArray, ...values: unknown[]): Sql {
  return new Sql(texts, values);
}

/** Puts text into a statement unescaped. Use it only for text written in this codebase, never for a caller's. */
export function raw(text: string): Sql {
  return new Sql([text], []);
}

export function join(parts: Sql[], separator: string): Sql {
  return new Sql(["", ...parts.map((_, index) => (index < parts.length - 1 ? separator : ""))], parts);
}

/** Joins the conditions that are present with `and`. */
export function allOf(...conditions: (Sql | false | null | undefined)[]): Sql {
  const present = conditions.filter((condition) => condition instanceof Sql);
  return present.length > 0 ? join(present, " and ") : raw("true");
}

/** An instant in milliseconds, or an expression that gives one. */
export type Instant = number | Sql;

export function at(epochMs: Instant | null): Sql {
  return sql`tickless.at(${epochMs})`;
}

/** Fails the batch with a `StaleReadError` unless the condition holds. */
export function expect(condition: Sql, what: string): Sql {
  return sql`select tickless.expect(${condition}, ${what})`;
}
