import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { expect, it } from "vitest";

async function bundle(entry: string) {
  const options = { bundle: true, minify: true, write: false, metafile: true, format: "esm", external: ["@mastra/*"] };
  const { metafile, outputFiles } = await build({ entryPoints: [entry], ...options });
  return { inputs: Object.keys(metafile.inputs), gzippedKib: gzipSync(outputFiles[0].contents).length / 1024 };
}

it.each([
  ["client", "docs/client.md"],
  ["serve", "docs/sdk.md"],
  ["mastra", "docs/mastra.md"],
])("tickless/%s holds no library and nothing of the scheduler, and has the size that %s states", async (name, page) => {
  const { inputs, gzippedKib } = await bundle(`src/sdk/${name}.ts`);
  expect(inputs.filter((input) => !/^src\/(sdk|calendar|core|contract)\//.test(input))).toEqual([]);
  const stated = Number(/([\d.]+) KiB gzipped/.exec(readFileSync(page, "utf8"))?.[1]);
  expect(gzippedKib).toBeCloseTo(stated, 0);
});

it("the scheduler's bundle holds nothing of Mastra", async () => {
  const options = { bundle: true, write: false, metafile: true, format: "esm", packages: "external" };
  const { metafile } = await build({ entryPoints: ["src/hosts/cloudflare.ts"], ...options });
  const imports = Object.values(metafile.inputs).flatMap((input) => input.imports.map(({ path }) => path));
  expect(imports).toContain("src/http/mastra.ts");
  expect(imports.filter((path) => /^@mastra|^src\/sdk/.test(path))).toEqual([]);
});
