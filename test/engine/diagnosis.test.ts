import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { MINUTE, scenario } from "../support/scenario.js";

const check = async ({ ok }, name) => (await ok("GET", "/doctor")).checks.find((found) => found.name === name);

describe("the doctor", () => {
  it("calls a sender object, and notices one that fails", async () => {
    const stage = await scenario();
    expect(await check(stage, "senders")).toMatchObject({ status: "ok" });
    stage.world.down("sender");
    expect(await check(stage, "senders")).toMatchObject({
      status: "warning",
      detail: expect.stringContaining("sender is down"),
    });
  });

  it("says what to add to a Worker without sender objects, unless its plan has no use for them", async () => {
    const stage = await scenario({ env: { TICKLESS_SENDER: undefined } });
    const { status, fix } = await check(stage, "senders");
    expect(status).toBe("warning");
    expect(fix).toContain('export { TicklessSender } from "tickless/cloudflare";');
    expect(readFileSync("wrangler.toml", "utf8")).toContain(fix.slice(fix.indexOf("[[")));
    expect(readFileSync("CHANGELOG.md", "utf8").replace(/^ +/gm, "")).toContain(fix.slice(fix.indexOf("[[")));
    stage.world.redeploy({ TICKLESS_PLAN: "free" });
    expect(await check(stage, "senders")).toBeUndefined();
  });

  it("compares the drains with QStash's parallel deliveries", async () => {
    const stage = await scenario({ host: "vercel", qstash: { parallelism: 10 } });
    expect(await check(stage, "parallelism")).toMatchObject({ fix: expect.stringContaining("MAX_DRAINS to 6") });
    stage.world.redeploy({ TICKLESS_MAX_DRAINS: "6" });
    expect(await check(stage, "parallelism")).toBeUndefined();
  });
});

it("lets Postgres sleep, and stays healthy, while Redis takes a second to answer", async () => {
  const stage = await scenario({ host: "vercel" });
  const { world, until } = stage;
  world.intercept("redis", (_call, proceed) => world.sleep(1000).then(() => proceed()));
  await until(3.5 * MINUTE);
  world.calls.length = 0;
  await until(10.5 * MINUTE);
  expect(world.calls.filter(({ service }) => service === "postgres")).toEqual([]);
  expect((await world.api("GET", "/health")).status).toBe(200);
  expect(await check(stage, "redis")).toMatchObject({ status: "ok" });
});
