/** Colours, type, the frame of a page, and what every page has in it. */
export const BASE_STYLES = `
:root {
  --ground: #f7f7f9; --surface: #fff; --sunken: #f6f6f9; --hover: #ededf2; --edge: #e4e4ea; --edge-strong: #cfcfd9;
  --text: #17171f; --soft: #454554; --muted: #636373;
  --accent: #5146d6; --accent-fill: #5b4fe0; --danger-fill: #cf2a3c;
  --good: #0b7048; --bad: #bb2033; --warn: #8a5200; --busy: #1c58c7; --plain: #565666;
  --good-bar: #30b37e; --bad-bar: #e5394d; --warn-bar: #e29a17; --plain-bar: #a9a9b8;
  --shadow: 0 1px 2px #1414280a; --lift: 0 16px 48px #14142833;
  --mono: ui-monospace, "SF Mono", Menlo, Consolas, "Liberation Mono", monospace;
}
@media (prefers-color-scheme: dark) {
  :root {
    --ground: #0d0e12; --surface: #15161c; --sunken: #111217; --hover: #20222b; --edge: #262832; --edge-strong: #3a3d4b;
    --text: #ececf2; --soft: #c0c2cf; --muted: #9699aa;
    --accent: #a9a1ff; --accent-fill: #6256e8;
    --good: #52d6a0; --bad: #ff8793; --warn: #f3bd5b; --busy: #82b4ff; --plain: #aeb1c0;
    --good-bar: #2ea876; --bad-bar: #f4556a; --plain-bar: #626678;
    --shadow: none; --lift: 0 16px 48px #000a;
  }
}
*, ::before, ::after { box-sizing: border-box; }
[hidden] { display: none !important; }
body {
  margin: 0; background: var(--ground); color: var(--text); -webkit-font-smoothing: antialiased;
  font: 14px/1.45 Inter, system-ui, -apple-system, "Segoe UI", Roboto, sans-serif; overflow-wrap: anywhere;
}
h1, h2, p, dl, dd, ul, ol, pre { margin: 0; padding: 0; }
ul, ol { list-style: none; }
h1 { font-size: 22px; line-height: 1.3; font-weight: 600; letter-spacing: -.02em; }
h2, strong { font-size: 14px; font-weight: 600; }
a { color: inherit; text-decoration: none; }
code, .mono { font-family: var(--mono); font-size: .92em; }
time, .zone { font-variant-numeric: tabular-nums; letter-spacing: -.015em; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
.icon { width: 16px; height: 16px; flex: none; fill: none; stroke: currentColor; stroke-width: 1.5; stroke-linecap: round; stroke-linejoin: round; }
.good { --tone: var(--good); } .bad { --tone: var(--bad); } .warn { --tone: var(--warn); }
.busy { --tone: var(--busy); } .plain { --tone: var(--plain); }
.muted { color: var(--muted); }
.sub { display: block; margin-top: 2px; color: var(--muted); font-size: 12px; font-weight: 400; }
time:has(+ .away) { margin-right: 2px; }
.away { color: var(--muted); font-size: 12px; font-weight: 400; white-space: nowrap; }
.fault { color: var(--bad); }
.line { display: block; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.line > :focus-visible { outline-offset: -2px; }
.clamp { display: -webkit-box; -webkit-box-orient: vertical; -webkit-line-clamp: 2; overflow: hidden; }
.name { font-weight: 500; color: var(--text); unicode-bidi: isolate; }
a.name:hover, .quiet:hover, .link:hover, .crumbs a:hover { color: var(--accent); text-decoration: underline; }
.link { display: inline-flex; align-items: center; gap: 2px; color: var(--accent); font-size: 13px; font-weight: 500; }
p .link, .below a, dd .quiet { text-decoration: underline; text-decoration-color: var(--edge-strong); text-underline-offset: 3px; }
.skip { position: fixed; z-index: 9; top: 8px; left: 8px; }
.skip:not(:focus) { translate: 0 -60px; }

.sidebar { position: fixed; inset: 0 auto 0 0; width: 212px; display: flex; flex-direction: column; padding: 0 12px; background: var(--surface); border-right: 1px solid var(--edge); }
.brand { display: flex; align-items: center; gap: 10px; height: 52px; padding: 0 6px; font-size: 16px; font-weight: 600; letter-spacing: -.02em; }
.logo { display: grid; place-items: center; width: 26px; height: 26px; border-radius: 8px; color: #fff; background: linear-gradient(140deg, #8478ff, #4c40d0); }
.logo .icon { stroke-width: 2; }
.sidebar nav { display: grid; gap: 2px; margin-top: 10px; }
.sidebar nav a { display: flex; align-items: center; gap: 10px; padding: 7px 10px; border-radius: 7px; color: var(--muted); font-weight: 500; white-space: nowrap; }
.sidebar nav a:hover, .sidebar nav [aria-current=true] { background: var(--hover); color: var(--text); }
.sidebar nav [aria-current=true] .icon { color: var(--accent); }
.account { display: flex; align-items: center; gap: 10px; margin: auto -12px 0; padding: 12px 10px 12px 20px; border-top: 1px solid var(--edge); font-size: 13px; }
.account > .icon { color: var(--muted); }
.account p { flex: 1; min-width: 0; font-weight: 500; }
#main { margin-left: 212px; }
.topbar { display: flex; align-items: center; justify-content: space-between; gap: 16px; height: 52px; padding: 0 20px 0 28px; border-bottom: 1px solid var(--edge); font-size: 13px; }
.crumbs, .freshness { display: flex; align-items: center; gap: 8px; min-width: 0; white-space: nowrap; }
.crumbs > :not(:last-child), .freshness { color: var(--muted); }
.crumbs a { flex: none; max-width: 240px; overflow: hidden; text-overflow: ellipsis; }
.freshness { flex: none; font-size: 12px; }
.live { display: flex; align-items: center; gap: 6px; margin-right: 6px; font-weight: 500; }
.live::before { content: ""; width: 7px; height: 7px; border-radius: 50%; border: 1px solid; }
.live[data-refresh=Live] { color: var(--good); }
.live[data-refresh=Live]::before { background: currentColor; }
.page, .stack { display: flex; flex-direction: column; gap: 16px; min-width: 0; }
.page { max-width: 1440px; margin: 0 auto; padding: 24px 28px 56px; }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(400px, 100%), 1fr)); gap: 16px; }
.pair.top { align-items: start; }
.heading { display: flex; flex-wrap: wrap; align-items: center; justify-content: space-between; gap: 12px 24px; margin-bottom: 4px; }
.heading-text { flex: 1 1 260px; min-width: 0; }
.title { display: flex; flex-wrap: wrap; align-items: center; gap: 4px 12px; }
.title .mono { font-size: .84em; }
.below { margin-top: 2px; color: var(--muted); }
.actions { display: flex; flex-wrap: wrap; gap: 8px; }

.card { display: flex; flex-direction: column; min-width: 0; background: var(--surface); border: 1px solid var(--edge); border-radius: 10px; box-shadow: var(--shadow); overflow: hidden; }
.card > header, summary { display: flex; align-items: center; justify-content: space-between; gap: 12px; padding: 12px 16px; }
.card > header, details[open] > summary { border-bottom: 1px solid var(--edge); }
details.card { display: block; }
summary { font-weight: 600; cursor: pointer; list-style: none; border-radius: 9px; }
summary::-webkit-details-marker { display: none; }
summary::after { content: ""; width: 7px; height: 7px; margin-right: 4px; border: solid var(--muted); border-width: 0 1.5px 1.5px 0; rotate: -45deg; }
details[open] > summary::after { rotate: 45deg; }
summary:focus-visible, pre:focus-visible, .tabs :focus-visible { outline-offset: -2px; }
.note { padding: 16px; color: var(--muted); font-size: 13px; }
.notice { display: flex; gap: 10px; padding: 11px 14px; border: 1px solid color-mix(in srgb, var(--tone) 24%, var(--surface)); border-radius: 10px; background: color-mix(in srgb, var(--tone) 7%, var(--surface)); }
.notice > .icon { margin-top: 2px; color: var(--tone); }
.notice strong { font-weight: 500; white-space: pre-wrap; }
.notice p { margin-top: 2px; color: var(--soft); font-size: 13px; }
.empty { display: grid; justify-items: center; gap: 4px; margin: auto; padding: 44px 24px; text-align: center; }
.empty h1, .empty strong { font-size: 15px; letter-spacing: 0; }
.empty p { max-width: 420px; color: var(--muted); }
.empty .button { margin-top: 14px; }
.emblem { display: grid; place-items: center; width: 44px; height: 44px; margin-bottom: 10px; border-radius: 12px; color: var(--accent); background: color-mix(in srgb, var(--accent) 11%, var(--surface)); }
.emblem .icon { width: 20px; height: 20px; }
.toast { position: fixed; z-index: 5; right: 20px; bottom: 20px; display: flex; align-items: center; gap: 8px; max-width: calc(100vw - 40px); padding: 11px 16px; border: 1px solid var(--edge-strong); border-radius: 10px; background: var(--surface); box-shadow: var(--lift); font-weight: 500; pointer-events: none; animation: leave .3s 8s forwards; }
.toast .icon { color: var(--good); }
.gate { display: grid; grid-template-columns: minmax(0, 400px); place-content: center; gap: 16px; min-height: 100dvh; padding: 16px 16px 12vh; background: radial-gradient(640px 360px at 50% 0, color-mix(in srgb, var(--accent-fill) 16%, transparent), transparent); }
.gate .brand { justify-content: center; font-size: 20px; }
@keyframes leave { to { opacity: 0; visibility: hidden; } }
@keyframes turn { to { rotate: 360deg; } }
@media (prefers-reduced-motion: no-preference) { .icon-running { animation: turn 1.4s linear infinite; } }

@media (max-width: 860px) {
  .sidebar { position: static; width: auto; display: grid; grid-template-columns: auto minmax(0, 1fr); padding: 0 10px 8px; border: solid var(--edge); border-width: 0 0 1px; }
  .sidebar nav { grid-area: 2 / span 2; display: flex; margin: 0; overflow-x: auto; }
  .sidebar nav a { flex: 1; justify-content: center; padding: 9px 6px; font-size: 13px; outline-offset: -2px; }
  .account { margin: 0; padding: 0 0 0 16px; border: 0; text-align: right; }
  .account > .icon { display: none; }
  #main { margin: 0; }
  .topbar { height: 40px; padding: 0 10px 0 16px; border: 0; }
  .crumbs > :not(a) { display: none; }
  .crumbs a { flex: initial; }
  .crumbs a::before { content: "‹ "; }
  .page { padding: 0 16px 40px; }
}
@media (max-width: 480px) {
  .sidebar nav .icon, .actions:has(> :nth-child(3)) .icon { display: none; }
  .heading .actions .button { padding: 0 10px; }
  .title .mono { font-size: .76em; }
  .feed .away { display: block; }
}
`;
