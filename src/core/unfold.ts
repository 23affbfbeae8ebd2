const [TAB, LF, CR, SPACE] = [9, 10, 13, 32];

/**
 * Joins the folded lines of an .ics file. It must come before decoding, because a line may be folded between the bytes of
 * one character (RFC 5545, 3.1).
 */
export function unfold(bytes: Uint8Array): Uint8Array {
  const isFold = (at: number): boolean => bytes[at] === LF && (bytes[at + 1] === SPACE || bytes[at + 1] === TAB);
  return bytes.filter((byte, at) => !(isFold(at) || isFold(at - 1) || (byte === CR && isFold(at + 1))));
}
