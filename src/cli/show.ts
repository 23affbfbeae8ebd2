/** How lists and single items are printed. */
import type { OptionValues } from "commander";
import { LIMITS } from "../contract/limits.js";
import type { Warning } from "../contract/warnings.js";
import type { Context } from "./context.js";
import { type Fields, fieldsOf } from "./fields.js";
import { table } from "./output.js";

type Cell = string | number | null | undefined;
type Page<Name extends string, Item> = Record<Name, Item[]> & {
  total?: number;
  next_cursor?: string | null;
  warnings?: Warning[];
};

/** By heading. Free text belongs in the last. */
export type Columns<Item> = Record<string, (item: Item) => Cell>;

export interface Listing<Name extends string, Item> {
  /** The member of the API's answer that holds the items. */
  name: Name;
  read(query: Fields): Promise<Page<Name, Item>>;
  columns: Columns<Item>;
}

/** Prints one page, or with `--all` every page as one. */
export async function showList<Name extends string, Item>(
  { output }: Context,
  { all, ...flags }: OptionValues,
  { name, read, columns }: Listing<Name, Item>,
): Promise<void> {
  const query = { ...(all && { limit: LIMITS.pageSize }), ...flags };
  const page = await read(fieldsOf(query));
  const items: Item[] = page[name];
  while (all && page.next_cursor) {
    output.progress(`Read ${items.length} ${name}`);
    const next = await read(fieldsOf({ ...query, cursor: page.next_cursor, offset: undefined }));
    items.push(...next[name]);
    page.next_cursor = next.next_cursor;
    page.warnings ??= next.warnings;
  }
  if (all && page.total !== undefined) page.total = items.length;

  output.result(page, items.length > 0 ? tableOf(items, columns) : [`No ${name}.`]);
  if (!page.next_cursor || output.isJson) return;
  const shown = page.total === undefined ? "There are more" : `${items.length} of ${page.total}`;
  output.note(`${shown}. For the rest, add --all, or --cursor ${page.next_cursor}`);
}

export function tableOf<Item>(items: Item[], columns: Columns<Item>): string[] {
  return table([Object.keys(columns), ...items.map((item) => Object.values(columns).map((cell) => cell(item)))]);
}

/** A line for each field that has a value. */
export function fieldLines(item: object): string[] {
  const rows = Object.entries(item)
    .filter(([name, value]) => value != null && name !== "warnings")
    .map(([name, value]) => [name, typeof value === "string" ? value : JSON.stringify(value)]);
  return table(rows);
}
