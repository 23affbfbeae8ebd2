import { readdirSync, readFileSync } from "node:fs";
import { sep } from "node:path";
import { findImportCircles, findImportFaults } from "./import-rules.js";

const SRC = new URL("../src/", import.meta.url);

const files = readdirSync(SRC, { recursive: true, encoding: "utf8" })
  .filter((file) => /\.tsx?$/.test(file))
  .map((file) => file.replaceAll(sep, "/"));
const sources = new Map(files.map((file) => [file, readFileSync(new URL(file, SRC), "utf8")]));
const faults = [...[...sources].flatMap((entry) => findImportFaults(...entry)), ...findImportCircles(sources)];

for (const fault of faults) console.error(fault);
console.log(`Checked the imports of ${files.length} files: ${faults.length} wrong.`);
process.exitCode = faults.length > 0 ? 1 : 0;
