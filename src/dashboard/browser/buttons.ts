const BUSY_MS = 5000;

export function startButtons(): void {
  // As a popover, which needs no script, a confirmation would let Tab reach the buttons behind it.
  document.addEventListener("click", (event) => {
    const dialog = (event.target as Element).closest<HTMLButtonElement>("[popovertarget]")?.popoverTargetElement;
    if (!(dialog instanceof HTMLDialogElement)) return;
    event.preventDefault();
    if (dialog.open) dialog.close();
    else dialog.showModal();
  });
  addEventListener("pagehide", () => document.querySelector<HTMLDialogElement>("dialog[open]")?.close());

  // Against a double click. The button comes back in case loading is stopped, and then its idempotency key guards it.
  document.addEventListener("submit", (event) => {
    const form = event.target;
    if (!(form instanceof HTMLFormElement) || !form.matches("[method=post]:not(.editor)")) return;
    if (form.ariaBusy) return event.preventDefault();
    form.ariaBusy = "true";
    setTimeout(() => form.removeAttribute("aria-busy"), BUSY_MS);
    if (form.closest(".account")) sessionStorage.clear();
  });
}
