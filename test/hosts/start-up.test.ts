import { runInThisContext } from "node:vm";
import { build } from "esbuild";
import { expect, it, onTestFinished, vi } from "vitest";
import { WORKER_BUNDLE } from "../../scripts/worker-bundle.js";

/** The files that run as soon as the entry is imported. */
async function loadedAtStart(entry) {
  const options = { bundle: true, write: false, metafile: true, format: "esm", packages: "external" };
  const { inputs } = (await build({ entryPoints: [entry], ...options })).metafile;
  const loaded = new Set([entry]);
  for (const file of loaded) {
    for (const { path, kind } of inputs[file]?.imports ?? []) if (kind === "import-statement") loaded.add(path);
  }
  return [...loaded];
}

const DOORS = ["src/http/rest.ts", "src/http/mcp.ts", "src/http/openapi.ts", "src/dashboard/routes.ts"];

it.each([
  ["src/hosts/cloudflare.ts", ["src/http/rest.ts"]],
  ["src/hosts/workers.ts", []],
  ["src/hosts/vercel.ts", []],
])("of the doors, %s loads %j as it starts", async (entry, doors) => {
  const loaded = await loadedAtStart(entry);
  expect(loaded).toContain("src/http/engine-routes.ts");
  expect(loaded).not.toContain("pg");
  expect(DOORS.filter((door) => loaded.includes(door))).toEqual(doors);
});

it("the Worker has read a zone's rules before its first request", async () => {
  // A bundle, since other tests in this process may have imported the module already.
  const { outputFiles } = await build({ ...WORKER_BUNDLE, format: "iife", write: false });
  const format = vi.spyOn(Intl.DateTimeFormat.prototype, "format", "get");
  onTestFinished(() => format.mockRestore());
  runInThisContext(outputFiles[0].text);
  expect(format).toHaveBeenCalled();
});
