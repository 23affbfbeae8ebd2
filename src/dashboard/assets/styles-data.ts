/** Statuses, tables, figures and charts. */
export const DATA_STYLES = `
.badge, .mark { display: inline-flex; align-items: center; gap: 5px; white-space: nowrap; vertical-align: top; }
.badge { padding: 2px 8px 2px 6px; border-radius: 6px; color: var(--tone); background: color-mix(in srgb, var(--tone) 11%, var(--surface)); font-size: 12px; font-weight: 500; }
.badge .icon, .mark .icon { width: 14px; height: 14px; color: var(--tone); }
.mark.bad { color: var(--tone); }
a:hover > .mark { text-decoration: underline; }
.strip { display: inline-flex; align-items: flex-end; gap: 3px; height: 22px; vertical-align: middle; }
.strip i { width: 6px; height: 3px; border-radius: 2px; background: var(--edge); }
.strip .run-success { height: 13px; background: var(--good-bar); }
.strip .run-failed { height: 22px; background: var(--bad-bar); }
.strip .run-missed { height: 22px; background: repeating-linear-gradient(var(--warn-bar) 0 4px, transparent 4px 6px); }
.strip .run-skipped, .strip .run-cancelled { height: 7px; background: var(--plain-bar); }
.strip :is(.run-pending, .run-running, .run-suspended) { height: 13px; background: none; border: 1.5px solid var(--busy); }
.cron { margin-right: 3px; padding: 1px 5px; border-radius: 4px; background: var(--hover); color: var(--soft); }

.tiles { display: flex; flex-wrap: wrap; gap: 1px; border: 1px solid var(--edge); border-radius: 10px; background: var(--edge); box-shadow: var(--shadow); overflow: hidden; }
.tiles > div { flex: 1 1 160px; min-width: 0; padding: 14px 16px; background: var(--surface); }
.tiles > div:has(.away) { flex-grow: 1.4; }
.tiles > div:has(.words) { flex: 1.6 1 260px; }
dt { margin-bottom: 4px; color: var(--muted); font-size: 12px; font-weight: 500; }
.tiles dd { font-weight: 500; }
.tiles .strip { zoom: 1.3; }
.figure { display: block; font-size: 24px; line-height: 1.25; font-weight: 600; letter-spacing: -.025em; }
.figure .mark { gap: 8px; }
.figure .icon { width: 20px; height: 20px; }
.facts { display: grid; grid-template-columns: repeat(auto-fill, minmax(128px, 1fr)); gap: 14px 16px; padding: 16px; font-size: 13px; }
.facts dt { margin: 0; }
pre { flex: auto; max-height: 280px; padding: 14px 16px; overflow: auto; background: var(--sunken); color: var(--soft); font-size: 13.5px; line-height: 1.45; white-space: pre-wrap; }
.json-name { color: var(--accent); } .json-text { color: var(--good); } .json-atom { color: var(--warn); }
.feed li { display: flex; align-items: center; justify-content: space-between; gap: 16px; padding: 10px 16px; font-size: 13px; }
.feed li + li, .attempts li + li, pre + .note { border-top: 1px solid var(--edge); }
.feed li > :first-child { min-width: 0; }
.feed li > :last-child { flex: none; text-align: right; }
.attempts li { display: grid; grid-template-columns: minmax(0, 1fr); gap: 8px; padding: 14px 16px; font-size: 13px; }
.attempts pre { max-height: 160px; padding: 8px 12px; border: 1px solid var(--edge); border-radius: 7px; }
.attempt { display: flex; flex-wrap: wrap; align-items: center; gap: 4px 12px; }
.attempt .mark { margin-right: auto; }

.tabs { display: flex; gap: 2px; padding: 0 6px; overflow-x: auto; scrollbar-width: none; box-shadow: inset 0 -1px var(--edge); }
.tabs a { flex: none; padding: 11px 10px 9px; border-bottom: 2px solid transparent; color: var(--muted); font-size: 13px; font-weight: 500; }
.tabs a:hover, .tabs [aria-current=true] { color: var(--text); }
.tabs [aria-current=true] { border-color: var(--accent); }
.table { container-type: inline-size; overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-size: 13px; }
th, td { padding: 10px; text-align: left; white-space: nowrap; }
th { padding-block: 8px; background: var(--sunken); color: var(--muted); font-size: 12px; font-weight: 500; }
th.end span { opacity: 0; }
td { border-top: 1px solid var(--edge); }
tr > :first-child { padding-left: 16px; }
tr > :last-child { padding-right: 16px; }
tbody tr:hover { background: var(--sunken); }
td.main, td.wide { width: 28%; max-width: 0; min-width: 170px; white-space: normal; }
td.end { text-align: right; }
td .actions { flex-wrap: nowrap; justify-content: flex-end; }
td .button { height: 28px; padding: 0 9px; font-size: 12px; }
.pager { display: flex; align-items: center; gap: 8px; min-height: 48px; padding: 8px 16px; border-top: 1px solid var(--edge); color: var(--muted); font-size: 13px; }
.pager span { margin-right: auto; }
@container (max-width: 900px) {
  table, tbody { display: block; }
  thead { display: none; }
  tbody tr { display: grid; grid-template-columns: repeat(auto-fill, minmax(140px, 1fr)); gap: 10px 12px; padding: 14px 16px; }
  tbody tr + tr { border-top: 1px solid var(--edge); }
  tr > td:nth-child(n) { width: auto; min-width: 0; max-width: none; padding: 0; border: 0; text-align: left; white-space: normal; }
  td.main, td.wide, td.end { grid-column: 1 / -1; }
  td.main .name:not(.mono) { font-size: 14px; font-weight: 600; }
  td:empty { display: none; }
  td:not(.main, .wide, .end)::before { content: attr(data-title); display: block; margin-bottom: 2px; color: var(--muted); font-size: 11px; }
  td .actions { flex-wrap: wrap; justify-content: flex-start; }
  td .button { height: 34px; }
}

.chart { padding: 30px 18px 28px 58px; }
.chart svg { display: block; width: 100%; height: 132px; overflow: visible; }
.chart text { fill: var(--muted); font-size: 11px; }
.grid { stroke: var(--edge); shape-rendering: crispEdges; }
.bar { stroke: var(--surface); }
.bar-success { fill: var(--good-bar); } .bar-other { fill: var(--plain-bar); } .bar-failed { fill: url(#hatch); }
.hatch-ground { fill: var(--bad-bar); } .hatch-line { fill: var(--surface); opacity: .55; }
.p50, .p95 { stroke-width: 1.75; stroke-linecap: round; }
.p50 { stroke: var(--accent); fill: var(--accent); }
.p95 { stroke: var(--warn-bar); fill: var(--warn-bar); stroke-dasharray: 2 4; }
.chart circle { stroke: none; }
.hour rect { fill: var(--text); opacity: 0; }
.hour:hover rect { opacity: .07; }
.hour text { display: none; fill: var(--text); font-size: 12px; }
.hour:hover text { display: block; }
.legend { display: flex; flex-wrap: wrap; gap: 4px 16px; padding: 0 16px 14px; color: var(--muted); font-size: 12px; }
.legend li { display: flex; align-items: center; gap: 5px; }
.figures summary { color: var(--muted); font-size: 13px; font-weight: 500; }
`;
