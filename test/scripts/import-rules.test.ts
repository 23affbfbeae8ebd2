import { expect, test } from "vitest";
import { findImportCircles, findImportFaults } from "../../scripts/import-rules.js";

test.each([
  ["engine/tick.ts", 'import { a } from "../store/claim.js";'],
  ["engine/tick.ts", 'import { a } from "../calendar/stepping.js";'],
  ["calendar/gaps.ts", 'import { a } from "./zones/time.js";'],
  ["dashboard/page.ts", 'import { a } from "../http/auth.js";'],
  ["index.ts", 'export { a } from "./scheduler.js";\nexport * from "./settings.js";'],
  ["cli/sync.ts", 'import { a } from "../sdk/client.js";\nimport fs from "node:fs";'],
  ["hosts/vercel-dns.ts", 'import dns from "node:dns";'],
  ["core/cron.ts", '// import fs from "node:fs";\nimport { z } from "zod";'],
])("%s may have %s", (file, source) => {
  expect(findImportFaults(file, source)).toEqual([]);
});

test.each([
  ["store/claim.ts", 'import type {\n  A,\n  B,\n} from "../engine/clock.js";', "engine is above store"],
  ["core/deep/cron.ts", 'export * from "../../settings.js";', "settings is above core"],
  ["http/app.ts", 'const a = await import("../store/claim.js");', "goes through operations/"],
  ["dashboard/page.ts", 'import "../store/claim.js";', "goes through operations/"],
  ["index.ts", 'export { a } from "./sdk/client.js";', "only cli/ and testing/ import sdk/"],
  ["hosts/cloudflare.ts", 'import fs from "node:fs";', "Node's modules"],
  ["hosts/cloudflare.ts", 'import { a } from "./vercel.js";', "Node's modules"],
  ["hosts/workers.ts", 'import { a } from "../index.js";', "Node's modules"],
  ["hosts/lazy.ts", 'import { a } from "./node-fetch.js";', "Node's modules"],
  ["engine/sign.ts", 'import crypto from "crypto";', "Node's modules"],
  ["engine/tick.ts", 'import { a } from "../../test/support.js";', "outside the layers"],
  ["engine/tick.ts", 'import { a } from "../calendar/zones/time.js";', "through its index.ts"],
  ["utils/misc.ts", "", "in no layer"],
])("%s may not have %s", (file, source, rule) => {
  expect(findImportFaults(file, source)).toEqual([expect.stringContaining(rule)]);
});

test("a circle is named, even one closed by a type or a dynamic import, and a diamond is none", () => {
  const diamond = {
    "http/app.ts": 'import "./routes/a.js";\nimport "./b.js";',
    "http/routes/a.ts": 'import { c } from "../c.js";',
    "http/b.ts": 'export * from "./c.js";',
  };
  const circlesWith = (source) => findImportCircles(new Map(Object.entries({ ...diamond, "http/c.ts": source })));
  expect(circlesWith('import { z } from "zod";')).toEqual([]);
  for (const source of ['import type { Env } from "./app.js";', 'await import("./app.js");']) {
    expect(circlesWith(source)).toEqual([
      "These import each other: http/app.ts -> http/routes/a.ts -> http/c.ts -> http/app.ts",
    ]);
  }
});
