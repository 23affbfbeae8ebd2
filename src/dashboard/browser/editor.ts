import { unfold } from "../../core/unfold.js";
import { applyDraft, fillControls, forgetDraft, keepDraft, readControls, readShown, type Values } from "./drafts.js";
import { load } from "./load.js";
import { VIEWER_ZONE } from "./times.js";

const PREVIEW_DELAY_MS = 200;
const NO_ANSWER = "No answer came, so this may not have been saved. Save again: nothing is made twice.";

let previewTimer: ReturnType<typeof setTimeout> | undefined;
let latestPreview = 0;
/** What the controls would hold if the person had typed nothing. */
let untouched: Values = {};

export function startEditor(): void {
  const form = document.querySelector<HTMLFormElement>(".editor");
  if (!form) return;
  const zone = form.querySelector<HTMLInputElement>("[data-guess-zone] #timezone");
  if (zone) zone.value = VIEWER_ZONE;
  untouched = readControls(form);
  if (applyDraft(form)) {
    document.getElementById("restored")?.removeAttribute("hidden");
    void preview(form);
  }
  listen(form);
  document.addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.closest("[data-discard]")) forgetDraft();
  });
}

function listen(form: HTMLFormElement): void {
  document.getElementById("zones")?.append(...Intl.supportedValuesOf("timeZone").map((zone) => new Option("", zone)));
  for (const picker of form.querySelectorAll<HTMLInputElement>("[data-fills]")) {
    const area = form.elements.namedItem(picker.dataset.fills ?? "") as HTMLTextAreaElement;
    picker.hidden = false;
    picker.addEventListener("change", async () => {
      const bytes = await picker.files?.[0]?.arrayBuffer();
      if (bytes) area.value = new TextDecoder().decode(unfold(new Uint8Array(bytes)));
      area.dispatchEvent(new Event("input", { bubbles: true }));
    });
  }
  form.addEventListener("input", (event) => {
    const control = event.target as HTMLInputElement;
    if (control.ariaInvalid === "true") control.ariaInvalid = "false";
    control.closest(".field")?.querySelector(".error")?.remove();
    if (control.closest("[aria-label=When]") || control.name === "max_runs") {
      clearTimeout(previewTimer);
      previewTimer = setTimeout(() => preview(form), PREVIEW_DELAY_MS);
    }
    keepDraft(form, untouched);
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    keepDraft(form, untouched);
    if (!(await save(form))) form.ariaBusy = null;
  });
}

function post(form: HTMLFormElement, intent: string): ReturnType<typeof load> {
  const fields = [...new FormData(form)].map(([name, value]) => [name, String(value)]);
  return load(form.getAttribute("action") ?? "", new URLSearchParams([...fields, ["intent", intent]]));
}

async function preview(form: HTMLFormElement): Promise<void> {
  const panel = document.getElementById("preview");
  if (!panel) return;
  const turn = ++latestPreview;
  const loaded = await post(form, "peek");
  if (turn !== latestPreview) return;
  if (loaded?.response.ok && !loaded.isSignedOut) panel.replaceChildren(...loaded.page.body.childNodes);
  else panel.innerHTML = '<p class="note">The preview is not available just now.</p>';
}

/** Saves without leaving the page, so that no failure takes the form with it. Returns whether another page follows. */
async function save(form: HTMLFormElement): Promise<boolean> {
  const sent = readControls(form);
  const loaded = await post(form, "save");
  if (loaded?.isSignedOut) {
    // Signing in leads back here, where the draft waits.
    location.reload();
    return true;
  }
  if (loaded?.response.redirected) {
    forgetDraft();
    location.assign(loaded.response.url);
    return true;
  }
  const refused = loaded?.page.querySelector<HTMLFormElement>(".editor");
  if (refused) showRefused(refused, readControls(form, sent));
  else showFault(loaded?.page.querySelector(".empty p")?.textContent ?? NO_ANSWER);
  return false;
}

/** The answer may have merged someone else's edit into the form, so only what was typed meanwhile is put back. */
function showRefused(form: HTMLFormElement, typedMeanwhile: Values): void {
  document.querySelector(".page")?.replaceWith(form.closest(".page") ?? form);
  fillControls(form, typedMeanwhile);
  untouched = readShown(form) ?? untouched;
  keepDraft(form, untouched);
  listen(form);
  (form.querySelector<HTMLElement>("[aria-invalid=true]") ?? document.getElementById("fault"))?.focus();
}

function showFault(message: string): void {
  const fault = document.getElementById("fault");
  const text = document.getElementById("fault-text");
  text?.querySelector("strong")?.replaceChildren(message);
  for (const element of [fault, text]) element?.removeAttribute("hidden");
  fault?.focus();
}
