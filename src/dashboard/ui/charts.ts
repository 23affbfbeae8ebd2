/** Charts are placed in percentages, so they fill any width without stretching their text. */
import { html } from "hono/html";
import type { Metrics } from "../../contract/status.js";
import type { Arrival, Content, Html } from "../visit.js";
import { type Column, table } from "./lists.js";
import { NOTHING, time } from "./time.js";
import { duration, number, sentence } from "./words.js";

type Hour = Metrics["hours"][number];

/** From the bottom of a bar up. Failures stand on the axis, where they are easiest to compare. */
const SERIES: { name: string; label: string; of(hour: Hour): number }[] = [
  { name: "failed", label: "failed or missed", of: ({ outcomes }) => outcomes.failed + outcomes.missed },
  { name: "other", label: "skipped or cancelled", of: ({ outcomes }) => outcomes.skipped + outcomes.cancelled },
  { name: "success", label: "success", of: ({ outcomes }) => outcomes.success },
];
const PERCENTILES = ["p95", "p50"] as const;
/** One failure among thousands must still be seen. */
const LEAST_BAR = 0.025;

const percent = (share: number): string => `${(share * 100).toFixed(2)}%`;
const late = (ms: number | null): Content => (ms === null ? NOTHING : duration(ms));

export function outcomesChart(hours: Hour[]): Html {
  const top = roundUp(Math.max(...hours.map((hour) => SERIES.reduce((sum, { of }) => sum + of(hour), 0))));
  const bars = hours.map((hour, index) => {
    let height = 0;
    return SERIES.filter(({ of }) => of(hour) > 0).map(({ name, of }) => {
      const share = Math.max(of(hour) / top, LEAST_BAR);
      height += share;
      return html`<rect class="bar bar-${name}" rx="2" x="${percent((index + 0.14) / hours.length)}" width="${percent(0.72 / hours.length)}" y="${percent(1 - height)}" height="${percent(share)}"/>`;
    });
  });
  const hatch = html`<defs><pattern id="hatch" width="5" height="5" patternUnits="userSpaceOnUse" patternTransform="rotate(45)"><rect class="hatch-ground" width="5" height="5"/><rect class="hatch-line" width="1.5" height="5"/></pattern></defs>`;
  const keys = SERIES.toReversed().map(({ name, label }) =>
    legend(html`<rect class="bar-${name}" x="2" width="10" height="10" rx="2"/>`, label),
  );
  return frame(hours, [hatch, bars], keys, {
    label: "Outcomes by hour",
    tick: (share) => number(top * share),
    readout: (hour) =>
      SERIES.filter(({ of }) => of(hour) > 0)
        .map(({ label, of }) => `${number(of(hour))} ${label}`)
        .join(" · "),
  });
}

export function latenessChart(hours: Hour[]): Html {
  const top = roundUp(Math.max(10, ...hours.map(({ lateness_ms }) => lateness_ms.p95 ?? 0)));
  const lines = PERCENTILES.map((rank) => {
    const points = hours.map(({ lateness_ms }, index) => {
      const ms = lateness_ms[rank];
      return ms === null ? null : { x: percent((index + 0.5) / hours.length), y: percent(1 - Math.max(ms, 0) / top) };
    });
    const marks = points.map((point, index) => {
      const before = points[index - 1];
      return (
        point && [
          before && html`<line x1="${before.x}" y1="${before.y}" x2="${point.x}" y2="${point.y}"/>`,
          html`<circle cx="${point.x}" cy="${point.y}" r="2.25"/>`,
        ]
      );
    });
    return html`<g class="${rank}">${marks}</g>`;
  });
  const keys = PERCENTILES.map((rank) => legend(html`<line class="${rank}" x2="14" y1="5" y2="5"/>`, rank));
  return frame(hours, lines, keys, {
    label: "Lateness by hour",
    tick: (share) => (share === 0 ? "0" : duration(top * share)),
    readout: ({ lateness_ms: { p50, p95 } }) =>
      p50 === null || p95 === null ? "" : `p50 ${duration(p50)} · p95 ${duration(p95)}`,
  });
}

/** The figures of both charts, for a keyboard or a screen reader. */
export function hoursTable(arrival: Arrival, hours: Hour[]): Html {
  const columns: Column<Hour>[] = [
    { title: "Hour", look: "main", cell: ({ hour }) => time(arrival, hour) },
    ...SERIES.toReversed().map(({ label, of }) => ({ title: sentence(label), cell: (hour: Hour) => number(of(hour)) })),
    ...PERCENTILES.map((rank) => ({ title: `Lateness ${rank}`, cell: (hour: Hour) => late(hour.lateness_ms[rank]) })),
  ];
  return html`<details class="card figures"><summary>The charts as a table</summary>${table(columns, hours.toReversed())}</details>`;
}

interface Labels {
  label: string;
  tick(share: number): string;
  /** Shown above the chart while the pointer is over an hour. */
  readout(hour: Hour): string;
}

function frame(hours: Hour[], marks: Content, keys: Content, { label, tick, readout }: Labels): Html {
  const grid = [0, 0.5, 1].map((share) => {
    const y = percent(1 - share);
    return html`<line class="grid" x2="100%" y1="${y}" y2="${y}"/><text x="-8" y="${y}" dy="4" text-anchor="end">${tick(share)}</text>`;
  });
  const columns = hours.map((hour, index) => {
    const clock = html`<tspan data-hour="${hour.hour}">${hour.hour.slice(11, 16)}</tspan>`;
    const middle = percent((index + 0.5) / hours.length);
    return html`${index % 4 === 2 && html`<text x="${middle}" y="100%" dy="18" text-anchor="middle">${clock}</text>`}
      <g class="hour"><rect x="${percent(index / hours.length)}" width="${percent(1 / hours.length)}" height="100%"/><text y="-12">${clock} · ${readout(hour) || "no runs"}</text></g>`;
  });
  return html`<div class="chart"><svg role="img" aria-label="${label}. The table below has the figures.">${grid}${marks}${columns}</svg></div>
    <ul class="legend">${keys}</ul>`;
}

function legend(swatch: Html, label: string): Html {
  return html`<li><svg width="14" height="10" aria-hidden="true">${swatch}</svg>${label}</li>`;
}

/** The next round number whose half is whole too. */
function roundUp(value: number): number {
  const magnitude = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  const steps = [1, 1.2, 1.6, 2, 3, 4, 6, 8, 10].map((step) => step * magnitude);
  return steps.find((step) => step >= value && step % 2 === 0) ?? 2;
}
