import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build, type Plugin } from "esbuild";
import { licencesFor } from "./licences.js";

const ROOT = fileURLToPath(new URL("..", import.meta.url));

/**
 * Each of these libraries has one importer, and the part that it uses is a small fraction of what an install would
 * bring. So the build copies that part into the importer, and the library is no dependency of the package.
 */
const INLINED: Record<string, string> = {
  "cron-parser": "calendar/cron/rule.js",
  cronstrue: "calendar/describe.js",
  "windows-iana": "calendar/zones/windows.js",
};

/** Rewrites the compiled files in place, and puts the libraries' licences beside them. */
export async function inlineLibraries(outDir: string): Promise<void> {
  const keepOtherImports: Plugin = {
    name: "keep-other-imports",
    setup({ onResolve }): void {
      onResolve({ filter: /./ }, ({ importer, kind, path }) => {
        const isTakenIn = kind === "entry-point" || path in INLINED || importer.includes("node_modules");
        return isTakenIn ? undefined : { path, external: true };
      });
    },
  };
  const { metafile } = await build({
    entryPoints: Object.values(INLINED).map((file) => join(outDir, file)),
    outbase: outDir,
    outdir: outDir,
    allowOverwrite: true,
    absWorkingDir: ROOT,
    nodePaths: [join(ROOT, "node_modules")],
    bundle: true,
    format: "esm",
    target: "es2023",
    metafile: true,
    plugins: [keepOtherImports],
  });
  await writeFile(join(outDir, "THIRD-PARTY-LICENSES.md"), licencesFor(Object.keys(metafile.inputs)));
}
