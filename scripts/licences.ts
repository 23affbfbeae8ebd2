import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("..", import.meta.url));

/** The text of THIRD-PARTY-LICENSES.md, for a bundle that was made of these files. */
export function licencesFor(inputs: string[]): string {
  const libraries = inputs.flatMap((input) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(input)?.[1] ?? []);
  return [...new Set(libraries)].sort().map(licenceOf).join("\n");
}

function licenceOf(library: string): string {
  const folder = join(ROOT, "node_modules", library);
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  if (!file) throw new Error(`${library} has no licence file, so it cannot be bundled.`);
  return `# ${library}\n\n${readFileSync(join(folder, file), "utf8").trim()}\n`;
}
