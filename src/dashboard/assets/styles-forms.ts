/** Buttons, fields, confirmations and the editor. */
export const FORM_STYLES = `
.button { display: inline-flex; align-items: center; justify-content: center; gap: 6px; height: 34px; padding: 0 12px; border: 1px solid var(--edge-strong); border-radius: 7px; background: var(--surface); box-shadow: var(--shadow); color: var(--text); font: inherit; font-size: 13px; font-weight: 500; white-space: nowrap; cursor: pointer; }
.button .icon { width: 14px; height: 14px; }
.button:hover { background: var(--hover); }
.button.danger { color: var(--bad); }
.button.primary { --fill: var(--accent-fill); border-color: transparent; background: var(--fill); color: #fff; }
.button.primary.danger { --fill: var(--danger-fill); }
.button.primary:hover { background: color-mix(in srgb, var(--fill) 88%, #000); }
.button.bare { width: 32px; height: 32px; padding: 0; border: 0; box-shadow: none; color: var(--muted); }
.button.bare:not(:hover) { background: none; }
[aria-busy] .button { cursor: progress; opacity: .7; }

dialog { width: min(420px, 100vw - 32px); padding: 20px; border: 1px solid var(--edge-strong); border-radius: 12px; background: var(--surface); box-shadow: var(--lift); color: inherit; font-size: 14px; text-align: left; white-space: normal; pointer-events: auto; }
dialog::backdrop { background: #08081099; }
body:has(dialog:popover-open) { pointer-events: none; }
dialog h2 { font-size: 16px; }
dialog p { margin: 6px 0 20px; color: var(--soft); }
dialog form.actions { justify-content: flex-end; }
dialog .actions .button { height: 34px; padding: 0 12px; font-size: 13px; }

input, select, textarea { width: 100%; height: 34px; padding: 0 10px; border: 1px solid var(--edge-strong); border-radius: 7px; background: var(--surface); color: inherit; font: inherit; }
textarea { display: block; height: auto; padding: 8px 10px; resize: vertical; }
::placeholder { color: var(--muted); opacity: .8; }
:is(input, select, textarea):focus-visible { outline-offset: -1px; }
[aria-invalid=true] { border-color: var(--bad); outline-color: var(--bad); }
.filters { display: flex; flex-wrap: wrap; align-items: center; gap: 8px; }
.search { position: relative; flex: 0 1 320px; font-size: 13px; }
.search.narrow { flex-basis: 210px; }
.search .icon { position: absolute; top: 10px; left: 10px; width: 14px; height: 14px; color: var(--muted); }
.search input { padding-left: 32px; }
.chip { display: inline-flex; align-items: center; gap: 4px; padding: 4px 6px 4px 10px; border-radius: 14px; background: color-mix(in srgb, var(--accent) 11%, var(--surface)); color: var(--accent); font-size: 12px; font-weight: 500; }

.fields { display: grid; grid-template-columns: repeat(auto-fill, minmax(max(220px, 40%), 1fr)); gap: 16px; padding: 16px; }
.field.full { grid-column: 1 / -1; }
.field label { display: block; margin-bottom: 6px; font-size: 13px; font-weight: 500; }
.hint, .field .error { margin-top: 6px; font-size: 12px; }
.hint { color: var(--muted); }
.hint code { white-space: nowrap; }
.editor .error + .hint { display: none; }
.error { display: flex; gap: 6px; color: var(--bad); }
.error .icon { width: 14px; height: 14px; margin-top: 2px; }
.sign-in { padding: 28px; }
.sign-in .field { margin: 20px 0; }

.editor { display: grid; grid-template-columns: minmax(0, 740px) minmax(280px, 380px); gap: 16px; align-items: start; }
.preview { grid-area: 1 / 2 / span 2; position: sticky; top: 16px; }
.save { position: sticky; bottom: 0; padding: 12px 0; border-top: 1px solid var(--edge); background: var(--ground); }
html:has(.save) { scroll-padding: 32px 0 112px; }
.meaning { padding: 12px 16px; border-bottom: 1px solid var(--edge); background: var(--sunken); font-weight: 500; }
.kinds { display: flex; align-self: start; gap: 2px; margin: 16px 16px 0; padding: 3px; border-radius: 9px; background: var(--hover); }
.kinds label { position: relative; padding: 5px 12px; border-radius: 6px; color: var(--soft); font-size: 13px; font-weight: 500; white-space: nowrap; }
.kinds input { position: absolute; inset: 0; height: 100%; margin: 0; opacity: 0; cursor: pointer; }
.kinds label:has(:checked) { background: var(--surface); box-shadow: 0 0 0 1px var(--edge-strong); color: var(--text); }
.kinds label:has(:focus-visible) { outline: 2px solid var(--accent); }
.editor:has([name=kind][value=cron]:checked) .timed:not(.for-cron),
.editor:has([name=kind][value=every]:checked) .timed:not(.for-every),
.editor:has([name=kind][value=frequency]:checked) .timed:not(.for-frequency),
.editor:has([name=kind][value=once]:checked) .timed:not(.for-once) { display: none; }
@media (max-width: 1080px) {
  .editor { grid-template-columns: minmax(0, 1fr); }
  .preview { grid-area: auto; position: static; }
}
@media (max-width: 600px) {
  .search { flex: 1 1 100%; }
  .search.narrow { flex: 1 1 160px; }
  /* Safari zooms in on a field with smaller text. */
  input, select, textarea, :is(input, textarea).mono { font-size: 16px; }
}
`;
