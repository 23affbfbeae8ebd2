/** What a node stands for. One that stands for something else is replaced, so the focus never gets a new target. */
const IDENTITY = ["id", "data-key", "href", "action", "name"];

/** Changes only what differs, so that focus, selection, scrolling and typed text survive a refresh. */
export function patch(old: Node, fresh: Node): void {
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  // A second press of a button must carry the key of the first.
  if (old.matches("[name=idempotency_key]")) return;
  if (old instanceof HTMLDetailsElement) fresh.toggleAttribute("open", old.open);
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  patchChildren(old, fresh);
}

function patchChildren(old: Element, fresh: Element): void {
  const unmatched = new Map<string, ChildNode[]>();
  for (const child of old.childNodes) unmatched.set(keyOf(child), [...(unmatched.get(keyOf(child)) ?? []), child]);
  const children = [...fresh.childNodes].map((child) => {
    const kept = unmatched.get(keyOf(child))?.shift();
    if (kept) patch(kept, child);
    return kept ?? child;
  });
  for (const child of [...unmatched.values()].flat()) child.remove();

  // A node that is moved loses the focus, so the others move around the one that has it.
  let place = old.firstChild;
  for (const child of children) {
    if (child === place || child.contains(document.activeElement)) place = child.nextSibling;
    else old.insertBefore(child, place);
  }
}

function keyOf(node: Node): string {
  if (!(node instanceof Element)) return node.nodeName;
  return JSON.stringify([node.nodeName, node.classList[0], ...IDENTITY.map((name) => node.getAttribute(name))]);
}
