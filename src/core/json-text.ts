/** Reads JSON as text, for what `JSON.parse` cannot tell or would lose. */

export interface Token {
  start: number;
  end: number;
}

/** The strings of a JSON text, and what matches `pattern` outside them. */
function* tokensOf(text: string, pattern: RegExp): Generator<Token> {
  const next = new RegExp(`"|${pattern.source}`, "g");
  for (let match = next.exec(text); match; match = next.exec(text)) {
    if (match[0] === '"') next.lastIndex = endOfString(text, match.index);
    yield { start: match.index, end: next.lastIndex };
  }
}

// One pattern for a whole string would overflow its stack on megabytes of escapes.
function endOfString(text: string, start: number): number {
  for (let quote = text.indexOf('"', start + 1); quote >= 0; quote = text.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (text[quote - 1 - backslashes] === "\\") backslashes++;
    if (backslashes % 2 === 0) return quote + 1;
  }
  return text.length;
}

/** How many values the text holds, at any depth. */
export function countValues(text: string): number {
  let count = 0;
  for (const { start } of tokensOf(text, /,|[{[](?![}\]])/)) if (text[start] !== '"') count++;
  return count;
}

/** Leaves out those of `\u` escapes, which some languages write for every character outside ASCII. */
export function countBackslashes(text: string): number {
  let count = 0;
  for (let at = text.indexOf("\\"); at >= 0; at = text.indexOf("\\", at + 1)) if (text[at + 1] !== "u") count++;
  return count;
}

/** The numbers that would come out of `JSON.parse` and `JSON.stringify` as other numbers. */
export function* roundedNumbers(text: string): Generator<Token> {
  if (!/[\d.]{16}|\d[eE][+-]?\d{3}/.test(text)) return;
  for (const token of tokensOf(text, /-?\d[\d.eE+-]{4,}/)) {
    if (text[token.start] !== '"' && isRounded(text.slice(token.start, token.end))) yield token;
  }
}

function isRounded(written: string): boolean {
  const number = Number(written);
  if (/^-?\d+$/.test(written)) return String(number) !== written;
  const digits = significantDigits(written);
  if (digits === significantDigits(String(number))) return false;
  // C and PHP print the double 0.1 as 0.10000000000000001.
  return digits.length !== 17 || digits !== significantDigits(number.toPrecision(17));
}

function significantDigits(written: string): string {
  return /[1-9](\d*[1-9])?/.exec(written.replace(/e.*|\./gi, ""))?.[0] ?? "";
}

/** Like `JSON.parse`, but a number that would be rounded, such as a 64-bit id, becomes a string of its digits. */
export function parseKeepingDigits(text: string): unknown {
  const value: unknown = JSON.parse(text);
  let quoted = "";
  let copied = 0;
  for (const { start, end } of roundedNumbers(text)) {
    quoted += `${text.slice(copied, start)}"${text.slice(start, end)}"`;
    copied = end;
  }
  return copied === 0 ? value : JSON.parse(quoted + text.slice(copied));
}
