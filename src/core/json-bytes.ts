/**
 * Writes megabytes of JSON without making one string of them. Such a string takes two bytes a character if a single one
 * is outside Latin-1, and exists twice while it is put together.
 */

/** The text of `JSON.stringify(items)`, an item at a time. */
export function* piecesOfList(items: readonly unknown[]): Generator<string> {
  yield "[";
  for (const [index, item] of items.entries()) yield `${index > 0 ? "," : ""}${JSON.stringify(item)}`;
  yield "]";
}

/** The text of `JSON.stringify(object)`, with the lists among its members in pieces. */
export function* piecesOfObject(object: object): Generator<string> {
  const members = Object.entries(object).filter(([, value]) => value !== undefined);
  yield "{";
  for (const [index, [name, value]] of members.entries()) {
    yield `${index > 0 ? "," : ""}${JSON.stringify(name)}:`;
    yield* Array.isArray(value) ? piecesOfList(value) : [JSON.stringify(value)];
  }
  yield "}";
}

/** Goes through the pieces twice, so that it holds only one of them at a time. */
export function toBytes(pieces: () => Iterable<string>): Uint8Array<ArrayBuffer> {
  const encoder = new TextEncoder();
  let size = 0;
  for (const piece of pieces()) size += encoder.encode(piece).length;
  const bytes = new Uint8Array(size);
  let written = 0;
  for (const piece of pieces()) written += encoder.encodeInto(piece, bytes.subarray(written)).written;
  return bytes;
}
