import { LIMITS } from "../contract/limits.js";
import type { PageQuery } from "../contract/workflows.js";

/**
 * Walks a list that may change meanwhile, often by the loop's own hand. New items push old ones into the next
 * page, so those already seen are skipped. Removed items pull unseen ones back, so the walk steps back as far.
 */
export async function* iterate<Name extends string, Item extends { id: unknown }>(
  name: Name,
  query: PageQuery | undefined,
  readPage: (page: PageQuery) => Promise<Record<Name, Item[]> & { total: number }>,
): AsyncGenerator<Item, void> {
  const { limit = LIMITS.pageSize, offset: start = 0 } = query ?? {};
  const seen = new Set<unknown>();
  for (let offset = start, lastTotal = 0; ; ) {
    const page = await readPage({ limit, offset });
    const removed = lastTotal - page.total;
    lastTotal = page.total;
    if (removed > 0 && offset > start) {
      offset = Math.max(start, offset - removed);
      continue;
    }
    const items: Item[] = page[name];
    for (const item of items) {
      if (seen.has(item.id)) continue;
      seen.add(item.id);
      yield item;
    }
    // A page is shorter than its limit when its content is large.
    offset += items.length;
    if (items.length === 0 || (offset >= page.total && page.total !== LIMITS.countedExecutions)) return;
  }
}
