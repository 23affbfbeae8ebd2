import type { Warning } from "../contract/warnings.js";

export interface Stream {
  write(text: string): unknown;
  isTTY?: boolean;
}

/** Control characters, and the marks that break or reorder a line. */
const STEERING = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;
const PLAIN_PROGRESS_EVERY_MS = 2000;

/** Writes as JSON would, so the same step makes a line of JSON safe without changing its value. */
export function printable(line: string): string {
  return line.replace(STEERING, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** The only way to the terminal. Results go to standard output, and all else to standard error. */
export class Output {
  private progressAt = Number.NEGATIVE_INFINITY;
  private isProgressShown = false;

  constructor(
    private readonly streams: { stdout: Stream; stderr: Stream },
    readonly isJson: boolean,
  ) {}

  /** The warnings of an answer are also said on standard error. */
  result(value: object, lines: string[]): void {
    this.print(this.isJson ? JSON.stringify(value, null, 2).split("\n") : lines);
    const { warnings = [] } = value as { warnings?: Warning[] };
    if (warnings.length > 0) this.note(...warnings.map(({ detail }) => `warning: ${detail}`));
  }

  print(lines: string[]): void {
    this.write(this.streams.stdout, lines);
  }

  note(...lines: string[]): void {
    this.write(this.streams.stderr, lines);
  }

  /** A terminal gets one line that is rewritten, and a log gets a line now and then. */
  progress(text: string): void {
    const { stderr } = this.streams;
    if (stderr.isTTY) {
      stderr.write(`\r${printable(text)}\x1b[K`);
      this.isProgressShown = true;
    } else if (performance.now() - this.progressAt >= PLAIN_PROGRESS_EVERY_MS) {
      this.progressAt = performance.now();
      this.note(text);
    }
  }

  private write(stream: Stream, lines: string[]): void {
    if (this.isProgressShown) this.streams.stderr.write("\r\x1b[K");
    this.isProgressShown = false;
    stream.write(lines.map((line) => `${printable(line)}\n`).join(""));
  }
}

/** Aligns columns. Free text belongs in the last, which is not padded. */
export function table(rows: (string | number | null | undefined)[][]): string[] {
  const cells = rows.map((row) => row.map((cell) => printable(String(cell ?? "-"))));
  const widths: number[] = [];
  for (const row of cells) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
  }
  return cells.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;
}

export function shortTime(instant: string | null): string | undefined {
  return instant?.replace(/\.\d+Z$/, "Z");
}
