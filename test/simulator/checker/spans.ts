export interface Span {
  from: number;
  until: number;
}

export const isWithin = ({ from, until }: Span, time: number) => from <= time && time < until;

/** The parts of these spans that lie inside another. */
export function clipped<Item extends Span>(spans: Item[], { from, until }: Span): Item[] {
  return spans
    .filter((span) => span.from < until && span.until >= from)
    .map((span) => ({ ...span, from: Math.max(span.from, from), until: Math.min(span.until, until) }));
}

/** The parts of a span that none of the others covers. */
export function uncovered({ from, until }: Span, others: Span[]) {
  const parts: Span[] = [];
  for (const other of others.toSorted((a, b) => a.from - b.from)) {
    if (other.from >= until) break;
    if (other.from > from) parts.push({ from, until: other.from });
    from = Math.max(from, other.until);
  }
  return from < until ? [...parts, { from, until }] : parts;
}
