/** What has been typed into this page's form stays in the tab until it is saved or discarded. */
export type Values = Record<string, string>;

interface Draft {
  /** Only the controls that differ from what the server filled in. */
  typed: Values;
  /** What the form showed when they were typed. Saving needs it to tell whether someone else has edited them since. */
  shown: string;
  idempotencyKey: string;
}

const storageKey = (): string => `typed ${location.pathname}${location.search}`;

function controlOf(form: HTMLFormElement, name: string): HTMLInputElement | RadioNodeList | null {
  return form.elements.namedItem(name) as HTMLInputElement | RadioNodeList | null;
}

function matches(form: HTMLFormElement, name: string, selector: string): boolean {
  const control = controlOf(form, name);
  return control instanceof Element && control.matches(selector);
}

/** The controls that the person can change, and that hold something else than they do in `others`. */
export function readControls(form: HTMLFormElement, others: Values = {}): Values {
  const entries = [...new FormData(form)].map(([name, value]): [string, string] => [name, String(value)]);
  return Object.fromEntries(
    entries.filter(([name, value]) => value !== others[name] && !matches(form, name, "[type=hidden]")),
  );
}

/** Returns whether that changed anything. */
export function fillControls(form: HTMLFormElement, values: Values): boolean {
  let hasChanged = false;
  for (const [name, value] of Object.entries(values)) {
    const control = controlOf(form, name);
    if (!control || control.value === value) continue;
    control.value = value;
    hasChanged = true;
    if (control instanceof Element) control.closest("details")?.toggleAttribute("open", true);
  }
  return hasChanged;
}

/** What the form of an edit says is stored. A form for something new has nothing. */
export function readShown(form: HTMLFormElement): Values | undefined {
  const shown = controlOf(form, "shown")?.value;
  return shown ? Object.fromEntries(new URLSearchParams(shown)) : undefined;
}

export function keepDraft(form: HTMLFormElement, untouched: Values): void {
  const typed = Object.entries(readControls(form, untouched)).filter(([name]) => !matches(form, name, "[data-secret]"));
  const draft: Draft = {
    typed: Object.fromEntries(typed),
    shown: controlOf(form, "shown")?.value ?? "",
    idempotencyKey: controlOf(form, "idempotency_key")?.value ?? "",
  };
  sessionStorage.setItem(storageKey(), JSON.stringify(draft));
}

export function forgetDraft(): void {
  sessionStorage.removeItem(storageKey());
}

/** Returns whether the draft changed anything that can be seen. */
export function applyDraft(form: HTMLFormElement): boolean {
  const draft: Draft | null = JSON.parse(sessionStorage.getItem(storageKey()) ?? "null");
  if (!draft) return false;
  fillControls(form, { idempotency_key: draft.idempotencyKey });
  const hasChanged = fillControls(form, draft.typed);
  // The person sees what is stored now in the other controls, but not in those of another kind of timing.
  const isUnseen = (name: string): boolean =>
    name in draft.typed ||
    (document.getElementById(name)?.closest<HTMLElement>(".timed")?.offsetParent === null && "kind" in draft.typed);
  const earlier = [...new URLSearchParams(draft.shown)].filter(([name]) => isUnseen(name));
  fillControls(form, { shown: String(new URLSearchParams({ ...readShown(form), ...Object.fromEntries(earlier) })) });
  return hasChanged;
}
