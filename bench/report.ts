import { format, median, table } from "../scripts/rig/numbers.js";

export interface Target {
  name: string;
  measured: number;
  unit: string;
  /** What `measured` is divided by, in the same unit. Undefined in it means that the contender was left out. */
  against?: { name: string; value: number | undefined };
  is: "at most" | "at least" | "under";
  bound: number;
}

const figure = (value: number): string => format(value, Number.isInteger(value) || Math.abs(value) >= 100 ? 0 : 1);

/** The median, and the range if the rounds differ. */
export function spread(values: number[]): string {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  return figure(median(values)) + (least === most ? "" : ` (${figure(least)} to ${figure(most)})`);
}

export function targetRow({ name, measured, unit, against, is, bound }: Target): string[] {
  const amount = (value: number): string => `${figure(value)} ${unit}`.trim();
  const wanted = `${is} ${against ? bound : amount(bound)}`;
  if (against && against.value === undefined) return [name, amount(measured), against.name, "", wanted, "not compared"];
  const value = measured / (against?.value ?? 1);
  const isMet = { "at most": value <= bound, "at least": value >= bound, under: value < bound }[is];
  const comparison =
    against?.value === undefined ? ["", ""] : [`${against.name}: ${amount(against.value)}`, format(value, 2)];
  return [name, amount(measured), ...comparison, wanted, isMet ? "met" : "MISSED"];
}

/** Tables go to standard output as they are made, and progress to standard error. */
export class Report {
  /** Deliveries that were doubled or wrongly signed. They fail the run, which a missed target does not. */
  readonly faults: string[] = [];
  private readonly targets: Target[] = [];

  progress(line: string): void {
    console.error(`${format(process.uptime()).padStart(4)} s  ${line}`);
  }

  table(title: string, head: string[], rows: string[][]): void {
    console.log(`\n### ${title}\n\n${table(head, rows)}\n`);
  }

  target(target: Target): void {
    this.targets.push(target);
  }

  conclude(title: string): void {
    this.table(title, ["Work", "Tickless", "Against", "Ratio", "Target", "Result"], this.targets.map(targetRow));
    for (const fault of this.faults) console.log(`FAULT: ${fault}`);
  }
}
