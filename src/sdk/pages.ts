import { LIMITS } from "../contract/limits.js";
import type { Warning } from "../contract/warnings.js";
import type { PageQuery } from "../contract/workflows.js";

/** Follows a list's cursors to its end. The caller never sees a page, so each of the pages' warnings is logged once. */
export async function* iterate<Name extends string, Item>(
  name: Name,
  query: PageQuery | undefined,
  readPage: (page: PageQuery) => Promise<Record<Name, Item[]> & { next_cursor: string | null; warnings?: Warning[] }>,
): AsyncGenerator<Item, void> {
  let { limit = LIMITS.pageSize, cursor, offset } = query ?? {};
  const logged = new Set<string>();
  for (;;) {
    const page = await readPage({ limit, cursor, offset });
    for (const { detail } of page.warnings ?? []) {
      if (!logged.has(detail)) console.warn("Tickless:", detail);
      logged.add(detail);
    }
    const items: Item[] = page[name];
    yield* items;
    if (!page.next_cursor) return;
    cursor = page.next_cursor;
    offset = undefined;
  }
}
