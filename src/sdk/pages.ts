import { LIMITS } from "../contract/limits.js";
import type { PageQuery } from "../contract/workflows.js";

/** Follows a list's cursors to its end. */
export async function* iterate<Name extends string, Item>(
  name: Name,
  query: PageQuery | undefined,
  readPage: (page: PageQuery) => Promise<Record<Name, Item[]> & { next_cursor: string | null }>,
): AsyncGenerator<Item, void> {
  let { limit = LIMITS.pageSize, cursor, offset } = query ?? {};
  for (;;) {
    const page = await readPage({ limit, cursor, offset });
    const items: Item[] = page[name];
    yield* items;
    if (!page.next_cursor) return;
    cursor = page.next_cursor;
    offset = undefined;
  }
}
