// Bundles the dashboard's script and styles into a module, which is checked in so that any builder can ship them.
// Run it after changing src/dashboard/browser or src/dashboard/styles: npx tsx scripts/build-assets.ts
import { writeFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const DASHBOARD = new URL("../src/dashboard/", import.meta.url);
export const ASSETS_MODULE: URL = new URL("assets/generated.ts", DASHBOARD);

async function bundle(entry: string): Promise<string> {
  const entryPoints = [fileURLToPath(new URL(entry, DASHBOARD))];
  const { outputFiles } = await build({ entryPoints, bundle: true, minify: true, format: "esm", write: false });
  return JSON.stringify(outputFiles[0]?.text);
}

export async function renderAssetsModule(): Promise<string> {
  return `// biome-ignore-all format: written by scripts/build-assets.ts from ../browser and ../styles
// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the script has templates of its own
export const SCRIPT: string = ${await bundle("browser/main.ts")};
export const STYLES: string = ${await bundle("styles/index.css")};
`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await writeFile(ASSETS_MODULE, await renderAssetsModule());
