// `npm run docs` fills the manual's generated blocks from the schemas, and checks its links.
// With --check, as in CI, it writes nothing, and fails if a block is out of date.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findBrokenLinks } from "./links.js";
import { TABLES } from "./tables.js";

const BLOCK = /^(<!-- generated: ([\w-]+) -->)\n.*?^(<!-- end -->)/gms;

const paths = readdirSync("docs", { recursive: true, encoding: "utf8" }).map((name) => join("docs", name));
const pages = new Map(
  ["README.md", "CHANGELOG.md", ...paths.filter((path) => path.endsWith(".md"))].map((path) => [
    path,
    readFileSync(path, "utf8"),
  ]),
);
const unused = new Set(Object.keys(TABLES));
const faults: string[] = [];

for (const [path, text] of pages) {
  if (!text.includes("<!-- generated:")) continue;
  const filled = text.replace(BLOCK, (_block, open: string, name: string, close: string) => {
    const make = TABLES[name];
    if (!make) throw new Error(`${path} asks for the table ${name}, which scripts/docs/tables.ts does not have.`);
    unused.delete(name);
    return `${open}\n\n${make((fault) => faults.push(fault))}\n\n${close}`;
  });
  const formatted = execFileSync("npx", ["biome", "format", `--stdin-file-path=${path}`], {
    input: filled,
    encoding: "utf8",
  });
  pages.set(path, formatted);
  if (!process.argv.includes("--check")) writeFileSync(path, formatted);
  else if (formatted !== text) faults.push(`${path} no longer matches the schemas. Run: npm run docs`);
}

faults.push(...[...unused].map((name) => `No page shows the table ${name}.`), ...findBrokenLinks(pages));
for (const fault of faults) console.error(fault);
console.log(`Checked ${pages.size} pages: ${faults.length} wrong.`);
process.exitCode = faults.length > 0 ? 1 : 0;
