import { NO_LATENESS, worstOf } from "./checker/lateness.js";
import { FAULTS } from "./fault-kinds.js";
import type { Report } from "./simulate.js";

export class Totals {
  seeds = 0;
  occurrences = 0;
  deliveries = 0;
  apiCalls = 0;
  readonly failedSeeds: number[] = [];
  readonly #kinds = new Map(
    ["none", ...FAULTS, "mixed"].map((kind) => [kind, { injected: 0, seeds: 0, worst: NO_LATENESS }]),
  );

  add(report: Report) {
    this.seeds++;
    this.occurrences += report.occurrences;
    this.deliveries += report.deliveries;
    this.apiCalls += report.apiCalls;
    if (report.violations.length > 0) this.failedSeeds.push(report.seed);
    const faults = Object.keys(report.faults);
    const ownKind = faults.length > 1 ? "mixed" : (faults[0] ?? "none");
    for (const [kind, totals] of this.#kinds) {
      totals.injected += report.faults[kind] ?? 0;
      if (kind !== ownKind) continue;
      totals.seeds++;
      totals.worst = worstOf(totals.worst, report.lateness);
    }
  }

  get summary() {
    const [seeds, occurrences] = [this.seeds, this.occurrences].map(figure);
    return `seeds: ${seeds}, failed: ${this.failedSeeds.length}, occurrences: ${occurrences}`;
  }

  /** In Markdown. docs/maintainers/simulator.md has a summary of it. */
  get table() {
    const injected = [...this.#kinds.values()].reduce((sum, kind) => sum + kind.injected, 0);
    return [
      `${this.summary}, requests: ${figure(this.deliveries)}, API calls: ${figure(this.apiCalls)}, faults: ${figure(injected)}`,
      "",
      "Lateness is the whole time from when an execution was due until it was sent, or else ended. An execution is held",
      "back by a limit, an overlap rule, a pause, closed hours or its own slow endpoint.",
      "",
      "| Fault | Injected | Seeds with only this | Worst lateness if not held back | If held back | Net of the hold |",
      "|---|--:|--:|--:|--:|--:|",
      ...[...this.#kinds].map(([kind, { injected, seeds, worst }]) => {
        const lateness = [worst.free, worst.held, worst.heldNet].map((ms) =>
          ms > 0 ? `${(ms / 1000).toFixed(1)} s` : "",
        );
        return `| ${kind} | ${injected > 0 ? figure(injected) : ""} | ${figure(seeds)} | ${lateness.join(" | ")} |`;
      }),
    ].join("\n");
  }
}

const figure = (count: number) => count.toLocaleString("en-US");
