import { VIEWER_ZONE } from "./times.js";

export function startNavigation(): void {
  // Back may bring a page from the browser's memory, as it was before whatever was done since.
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

  // Or Back to the answer to a POST would ask to send it again.
  const postedFrom = document.querySelector("main")?.dataset.postedFrom;
  if (postedFrom) history.replaceState(null, "", postedFrom);

  const address = new URL(location.href);
  const keyInLink = address.hash.startsWith("#key=") && decodeURIComponent(address.hash.slice("#key=".length));
  if (keyInLink || address.searchParams.has("done")) {
    for (const name of ["done", "count"]) address.searchParams.delete(name);
    history.replaceState(null, "", address.pathname + address.search);
  }
  signInByLink(keyInLink);
  keepListFilters();
  openAgendaInViewerZone();

  // On a phone the chosen tab may lie beyond the edge.
  const tab = document.querySelector(".tabs [aria-current=true]");
  if (tab?.parentElement) {
    tab.parentElement.scrollLeft = tab.getBoundingClientRect().right - tab.parentElement.clientWidth;
  }
}

/** The server lays out the agenda's days, and cannot know the viewer's zone unless the address names it. */
function openAgendaInViewerZone(): void {
  const inViewerZone = (href: string): string => {
    const address = new URL(href);
    if (!address.searchParams.has("timezone")) address.searchParams.set("timezone", VIEWER_ZONE);
    return address.href;
  };
  const guessed = document.querySelector<HTMLInputElement>("[data-zone-not-asked]");
  if (guessed && guessed.value !== VIEWER_ZONE) location.replace(inViewerZone(location.href));
  for (const link of document.querySelectorAll<HTMLAnchorElement>("a[href*='/dashboard/agenda']")) {
    if (link.origin === location.origin && link.pathname.endsWith("/agenda")) link.href = inViewerZone(link.href);
  }
}

/** A sign-in link carries its key in the fragment, which no server or log sees. */
function signInByLink(key: string | false): void {
  const input = document.querySelector<HTMLInputElement>(".sign-in #key");
  if (!input) return;
  addEventListener("hashchange", () => location.reload());
  if (!key) return;
  input.value = key;
  input.form?.submit();
}

/** The breadcrumb and Delete lead back to a list as this tab last showed it. */
function keepListFilters(): void {
  if (document.querySelector(".filters")) sessionStorage.setItem(`list ${location.pathname}`, location.search);
  const queryOf = (path: string): string => sessionStorage.getItem(`list ${path}`) ?? "";
  document.addEventListener("click", ({ target }) => {
    const crumb = target instanceof Element && target.closest<HTMLAnchorElement>(".crumbs a");
    if (crumb) crumb.search = queryOf(crumb.pathname);
  });
  document.addEventListener("submit", ({ target }) => {
    if (!(target instanceof HTMLFormElement)) return;
    const [action, list] = /^(.*)\/[^/]+\/delete$/.exec(target.getAttribute("action") ?? "") ?? [];
    if (list) target.action = action + queryOf(list);
  });
}
