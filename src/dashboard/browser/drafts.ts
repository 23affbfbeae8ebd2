/** What has been typed into this page's form. It stays in the tab until it is saved or discarded. */
type Draft = Record<string, string>;

const storageKey = (): string => `draft ${location.pathname}${location.search}`;

function readDraft(): Draft {
  return JSON.parse(sessionStorage.getItem(storageKey()) ?? "{}");
}

export function keepInDraft(form: HTMLFormElement, name: string): void {
  const control = form.elements.namedItem(name);
  if (!control || (control instanceof Element && control.hasAttribute("data-secret"))) return;
  sessionStorage.setItem(storageKey(), JSON.stringify({ ...readDraft(), [name]: new FormData(form).get(name) }));
}

export function forgetDraft(): void {
  sessionStorage.removeItem(storageKey());
}

/** Returns whether the draft changed anything that can be seen. */
export function applyDraft(form: HTMLFormElement): boolean {
  let hasChanged = false;
  for (const [name, value] of Object.entries(readDraft())) {
    const control = form.elements.namedItem(name) as HTMLInputElement | RadioNodeList | null;
    if (!control || control.value === value) continue;
    control.value = value;
    hasChanged ||= name !== "idempotency_key";
    if (control instanceof Element) control.closest("details")?.toggleAttribute("open", true);
  }
  return hasChanged;
}
