import type { Schedule } from "../../contract/schedules.js";

const UNITS: [string, number][] = [
  ["d", 86_400],
  ["h", 3600],
  ["m", 60],
  ["s", 1],
];

/** With a plus sign if counting stopped at `cap`. */
export function number(value: number, cap: number = Number.POSITIVE_INFINITY): string {
  return String(value).replace(/\B(?=(\d{3})+$)/g, ",") + (value >= cap ? "+" : "");
}

export function counted(value: number, noun: string, cap?: number): string {
  return `${number(value, cap)} ${noun}${value === 1 ? "" : "s"}`;
}

/** In its two largest units, such as 850 ms, 1.2s or 3h 5m. */
export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 10_000) return `${Number((ms / 1000).toFixed(1))}s`;
  const secs = Math.round(ms / 1000);
  const largest = UNITS.findIndex(([, size]) => secs >= size);
  const parts = UNITS.map(([unit, size], index) => {
    const amount = Math.floor((secs % (UNITS[index - 1]?.[1] ?? Number.POSITIVE_INFINITY)) / size);
    return amount > 0 ? `${amount}${unit}` : "";
  });
  return parts
    .slice(largest, largest + 2)
    .join(" ")
    .trim();
}

export function sentence(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function nameOf({ id, label, key }: Pick<Schedule, "id" | "label" | "key">): string {
  return label?.trim() || key || `Schedule ${id}`;
}

/** For where the zone is shown apart. */
export function withoutZone(description: string): string {
  return description.replace(/ \([^()]+\)$/, "");
}
