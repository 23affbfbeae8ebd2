// Writes the tarball of tickless-sdk, which is src/sdk without the scheduler: npm run pack:sdk -- <folder>
// The package depends on nothing. What the agent tool needs is bundled, and the declarations that its types rest on are copied.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { licencesFor } from "./licences.js";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const ENTRIES = ["client", "serve", "agent", "mastra"];
const PEERS = "@mastra/*";

const manifest = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));

function write(file: string, text: string): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}

function tsc(project: string, config: object, ...flags: string[]): string {
  write(project, JSON.stringify({ extends: join(ROOT, "tsconfig.json"), include: [], ...config }));
  const args = [join(ROOT, "node_modules/typescript/bin/tsc"), "--project", project, ...flags];
  return execFileSync(process.execPath, args, { encoding: "utf8" });
}

/** Gives the files that it took in. Shared chunks keep one copy of each error class. */
async function bundle(folder: string): Promise<string[]> {
  const { metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: ENTRIES.map((name) => `src/sdk/${name}.ts`),
    outdir: join(folder, "dist"),
    bundle: true,
    splitting: true,
    format: "esm",
    target: "es2023",
    external: [PEERS],
    metafile: true,
  });
  // The agent tool is mostly libraries. The other entries stay readable, for the sake of stack traces.
  const agent = join(folder, "dist/agent.js");
  await build({ entryPoints: [agent], outfile: agent, allowOverwrite: true, minify: true });
  return Object.keys(metafile.inputs);
}

/** The contract's types are inferred from zod schemas, so zod's declarations go along. */
function declare(folder: string, scratch: string): void {
  const emitted = join(scratch, "types");
  const sources = ENTRIES.map((name) => join(ROOT, `src/sdk/${name}.ts`));
  const emit = { outDir: emitted, emitDeclarationOnly: true, noCheck: true };
  tsc(join(scratch, "emit.json"), { files: sources, compilerOptions: emit });

  const files = ENTRIES.map((name) => join(emitted, `sdk/${name}.d.ts`));
  const reached = tsc(join(scratch, "list.json"), { files, compilerOptions: { types: [] } }, "--listFilesOnly");
  const zod = join(folder, "types/zod");
  for (const file of reached.trim().split(/\r?\n/)) {
    const [, inZod] = file.split("/node_modules/zod/");
    // No type of ours names one of its sixty locales, and each file takes a block of the disk.
    if (inZod?.includes("/locales/")) write(join(zod, dirname(inZod), "index.d.cts"), "export {};\n");
    else if (inZod) cpSync(file, join(zod, inZod));
    if (!resolve(file).startsWith(emitted + sep)) continue;
    const target = join(folder, "types", relative(emitted, file));
    const toZod = `${relative(dirname(target), zod).replaceAll(sep, "/")}/index.cjs`;
    write(target, readFileSync(file, "utf8").replace(/(from |import\()"zod"/g, `$1"${toZod}"`));
  }
}

function describePackage(folder: string, inputs: string[]): void {
  const { version, license, type, engines, peerDependencies, peerDependenciesMeta } = manifest;
  const entries = ENTRIES.map((name) => [
    `./${name}`,
    { types: `./types/sdk/${name}.d.ts`, default: `./dist/${name}.js` },
  ]);
  const own = {
    name: "tickless-sdk",
    description: "Use a Tickless scheduler from an app: the client, workflows in code, the agent tool and Mastra.",
    ...{ version, license, type, engines, peerDependencies, peerDependenciesMeta },
    sideEffects: false,
    exports: { ...Object.fromEntries(entries), "./package.json": "./package.json" },
  };
  write(join(folder, "package.json"), `${JSON.stringify(own, null, 2)}\n`);
  write(join(folder, "THIRD-PARTY-LICENSES.md"), licencesFor(inputs));
  cpSync(join(ROOT, "LICENSE"), join(folder, "LICENSE"));
  cpSync(join(ROOT, "src/sdk/README.md"), join(folder, "README.md"));
}

// npm runs a script in the package's root, and names the caller's folder in INIT_CWD.
const destination = resolve(process.env.INIT_CWD ?? ".", process.argv[2] ?? ".");
// Inside the project, so that the emitted declarations find its node_modules.
const scratch = mkdtempSync(join(ROOT, ".pack-sdk-"));
try {
  const folder = join(scratch, "package");
  describePackage(folder, await bundle(folder));
  declare(folder, scratch);
  mkdirSync(destination, { recursive: true });
  const pack = [process.env.npm_execpath ?? "", "pack", "--silent", "--pack-destination", destination];
  execFileSync(process.execPath, pack, { cwd: folder });
  console.log(join(destination, `tickless-sdk-${manifest.version}.tgz`));
} finally {
  rmSync(scratch, { recursive: true });
}
