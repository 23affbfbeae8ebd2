import { expect, test } from "vitest";
import { readSettings, UPSTASH_VARIABLES } from "../../src/settings.js";
import { WORLD_ENV } from "../support/services.js";
import { createWorld } from "../support/world.js";

const WITHOUT_UPSTASH = Object.fromEntries(
  Object.entries(WORLD_ENV).filter(([name]) => !UPSTASH_VARIABLES.includes(name)),
);

test.each([
  ["all", undefined, "qstash"],
  ["all", "alarm", "qstash"],
  ["all", "timer", "timer"],
  ["none", "alarm", "alarm"],
  ["none", "timer", "timer"],
] as const)("with %s of the Upstash variables, a host that offers %s runs on %s", (which, offered, chosen) => {
  const { wakeups, upstash } = readSettings(which === "all" ? WORLD_ENV : WITHOUT_UPSTASH, "cloudflare", offered);
  expect([wakeups, upstash !== undefined]).toEqual([chosen, chosen === "qstash"]);
});

test.each(["alarm", "timer"] as const)("one Upstash variable is refused where the %s could run", (offered) => {
  for (const name of UPSTASH_VARIABLES) {
    const read = () => readSettings({ ...WITHOUT_UPSTASH, [name]: "https://example.com" }, "cloudflare", offered);
    expect(read).toThrow(name === "QSTASH_TOKEN" ? "QSTASH_URL is not set" : "QSTASH_TOKEN is not set");
  }
});

test("/health and the doctor name the arrangement", async () => {
  const world = await createWorld();
  expect((await world.api("GET", "/health")).body.wakeups).toBe(world.wakeups);
  expect((await world.api("GET", "/doctor")).body.wakeups).toBe(world.wakeups);
});
