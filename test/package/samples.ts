/** A ```ts block of the manual, as a module of its own. */
export interface Sample {
  /** Such as docs/sdk.md:12. */
  place: string;
  file: string;
  code: string;
  runs: boolean;
}

const BLOCK = /(?:^<!-- sample(, not run)?:?((?:(?!-->).)*)-->\n+)?^ *```(?:ts|typescript)\n(.*?)^ *```/gms;
const DECLARED =
  /^(?:export |declare )*(?:const|let|class|type|interface|(?:async )?function) (\w+|\{[^}]*\}|\[[^\]]*\])/gm;
const IMPORTED = /^import (?:type )?([^"';]+?) from/gm;

function namesIn(code: string): string[] {
  const lists = [...code.matchAll(DECLARED), ...code.matchAll(IMPORTED)].map(([, list]) => list);
  return lists.flatMap((list) => list.split(",").flatMap((item) => /(\w+)\W*$/.exec(item)?.[1] ?? []));
}

/**
 * A block sees the top-level names of earlier blocks on its page. A comment before it may add code that the reader
 * does not see, `<!-- sample: code -->`, or say that it can only be type-checked, `<!-- sample, not run -->`.
 * Each module is padded so that its lines have the numbers that they have on the page.
 */
export function readSamples(page: string, text: string): Sample[] {
  const homes = new Map<string, string>();
  return Array.from(text.matchAll(BLOCK), (match) => {
    const [whole, notRun, hidden = "", shown] = match;
    const fenceLine = text.slice(0, match.index + whole.lastIndexOf(shown)).split("\n").length - 1;
    const file = `${page.replace(/\W/g, "-")}-${fenceLine}`;
    const own = new Set(namesIn(`${hidden.trim()}\n${shown}`));
    const borrowed = [...homes].filter(([name]) => !own.has(name));
    const imports = borrowed.map(([name, home]) => `import { _${name} as ${name} } from "./${home}.js";`);
    for (const name of own) homes.set(name, file);

    const head = `${imports.join("")}${hidden}\n`;
    const padding = "\n".repeat(Math.max(fenceLine + 1 - head.split("\n").length, 0));
    // A name that is only declared has a type, and no value to export.
    const exports = [...own].map((name) =>
      new RegExp(`declare (const|let|function) ${name}\\b`).test(hidden + shown)
        ? `export const _${name} = undefined as unknown as typeof ${name};`
        : `export { ${name} as _${name} };`,
    );
    const code = `${head}${padding}${shown}export {};${exports.join("")}\n`;
    return { place: `${page}:${fenceLine}`, file, code, runs: !notRun };
  });
}
