import { build } from "esbuild";
import { expect, test } from "vitest";

test("a wake and a tick load no parser of feeds, table of Windows zones or describer", async () => {
  const entryPoints = ["src/engine/wakeups/qstash/index.ts", "src/settings.ts"];
  const { metafile } = await build({
    entryPoints,
    bundle: true,
    packages: "external",
    outdir: "unused",
    write: false,
    metafile: true,
  });
  const imported = Object.values(metafile.inputs).flatMap(({ imports }) => imports.map(({ path }) => path));
  expect(imported).toContain("src/calendar/rrule/wall.ts");
  expect(imported.filter((path) => /ical\.js|windows-iana|cronstrue|rrule-lines/.test(path))).toEqual([]);
});
