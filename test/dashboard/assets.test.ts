import { readFile } from "node:fs/promises";
import { expect, test } from "vitest";
import { ASSETS_MODULE, renderAssetsModule } from "../../scripts/build-assets.js";

test("the bundled script and styles are those of their sources", async () => {
  const isCurrent = (await readFile(ASSETS_MODULE, "utf8")) === (await renderAssetsModule());
  expect(isCurrent, "Run `npx tsx scripts/build-assets.ts`.").toBe(true);
});
