import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, it } from "vitest";
import { describeApi } from "../../src/http/openapi.js";
import { emptyFolder, run } from "./run.js";

it("a sample compiles against the types that openapi-typescript generates", async () => {
  const folder = emptyFolder(inject("folders").scratch, "openapi");
  cpSync("test/package/openapi", folder, { recursive: true });
  writeFileSync(join(folder, "openapi.json"), JSON.stringify(describeApi("https://cron.example.com")));
  await run(folder, "npm", "install");
  await run(folder, "npx", "openapi-typescript", "openapi.json", "--output", "api.d.ts");
  const options = ["--noEmit", "--strict", "--module", "nodenext", "--target", "es2022"];
  expect(await run(folder, "npx", "tsc", ...options, "sample.ts")).toBe("");
});
