import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { anchorOf } from "./markdown.js";

const withoutCode = (text: string): string => text.replace(/^ *```.*?^ *```/gms, "");

/** Names each link, in pages given by path, that leads to no file or to no heading. */
export function findBrokenLinks(pages: Map<string, string>): string[] {
  const anchorsOf = (page: string): string[] =>
    Array.from(withoutCode(pages.get(page) ?? "").matchAll(/^#+ (.*)/gm), ([, heading = ""]) => anchorOf(heading));
  return [...pages].flatMap(([page, text]) =>
    [...withoutCode(text).matchAll(/\]\((?!\w+:)([^)#\s]*)(?:#([^)]+))?\)/g)].flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      const isFound = anchor ? anchorsOf(target).includes(anchor) : pages.has(target) || existsSync(target);
      return isFound ? [] : `${page}: the link ${link.slice(1)} leads nowhere.`;
    }),
  );
}
