import { html } from "hono/html";
import type { Html } from "../visit.js";

const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5";

/** Strokes on a 16 by 16 grid. Each status has a shape of its own, so that none is told by colour alone. */
const PATHS = {
  pending: `${RING}M8 4.75V8l2 1.5`,
  running: "M8 1.75A6.25 6.25 0 1 1 1.75 8M8 7.5v1",
  suspended: "M4 2h8M4 14h8M5 2c0 4 6 8 6 12M11 2c0 4-6 8-6 12",
  paused: "M3.75 3h2.5v10h-2.5zM9.75 3h2.5v10h-2.5z",
  success: `${RING}M5.5 8.25l1.75 1.75 3.25-3.75`,
  failed: `${RING}M6 6l4 4M10 6l-4 4`,
  cancelled: `${RING}M3.75 12.25l8.5-8.5`,
  skipped: "M3 4l4 4-4 4M9 4l4 4-4 4",
  missed: "M8 2l6.25 11.25H1.75zM8 6.5v3M8 11.25v.01",
  info: `${RING}M8 7.5V11M8 5.25v.01`,
  overview: "M1.5 8.5h3l2-5.5 3 10 2-4.5h3",
  schedules:
    "M3.5 3h9a1.5 1.5 0 0 1 1.5 1.5v8a1.5 1.5 0 0 1-1.5 1.5h-9A1.5 1.5 0 0 1 2 12.5v-8A1.5 1.5 0 0 1 3.5 3M2 6.75h12M5.25 1.5v3M10.75 1.5v3",
  agenda: "M2 2.5h12v11H2zM2 6.25h12M2 10h12M6 6.25v7.25M10 6.25v7.25",
  executions: "M2 2.75l3 1.75-3 1.75zM8 4.5h6M2 9h12M2 13h12",
  workflows: "M2 2h4.5v4.5H2zM9.5 9.5H14V14H9.5zM4.25 6.5v3.25a2 2 0 0 0 2 2H9.5",
  play: "M4.5 2.75l8.5 5.25-8.5 5.25z",
  bolt: "M9 1.5L3 9h4.5L7 14.5 13 7H8.5z",
  pause: "M5.5 3v10M10.5 3v10",
  edit: "M10.75 2.5l2.75 2.75-8 8-3.25.5.5-3.25z",
  trash: "M2.5 4.25h11M6 4V2.25h4V4M4 4.5l.5 9.25h7L12 4.5",
  retry: "M13.5 8a5.5 5.5 0 1 1-1.75-4L13.5 5.75M13.75 2.25v3.5h-3.5",
  plus: "M8 3v10M3 8h10",
  close: "M4.5 4.5l7 7M11.5 4.5l-7 7",
  search: "M7 2.25a4.75 4.75 0 1 0 0 9.5a4.75 4.75 0 0 0 0-9.5M10.5 10.5L14 14",
  external: "M5 11l6.5-6.5M6 4.25h5.75V10",
  key: "M5 8a3 3 0 1 0 0 6a3 3 0 0 0 0-6M7.25 8.75L13.5 2.5M11.5 4.5l2 2",
  leave: "M6 2.5H3v11h3M7 8h7M11 5l3 3-3 3",
  logo: "M8 2.25A5.75 5.75 0 1 0 13.75 8M8 8l4-4",
};

export type IconName = keyof typeof PATHS;

export const FAVICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="-3 -3 22 22"><rect x="-3" y="-3" width="22" height="22" rx="6" fill="#5b4fe0"/><path d="${PATHS.logo}" fill="none" stroke="#fff" stroke-width="2" stroke-linecap="round"/></svg>`;

export function icon(name: IconName): Html {
  return html`<svg class="icon icon-${name}" viewBox="0 0 16 16" aria-hidden="true"><path d="${PATHS[name]}"/></svg>`;
}
