import { describe, expect, it } from "vitest";
import { answer, MINUTE, scenario } from "../support/scenario.js";

const check = async ({ ok }, name) => (await ok("GET", "/doctor")).checks.find((found) => found.name === name);

describe("the doctor", () => {
  it("holds over 32 relay calls open", async () => {
    expect(await check(await scenario(), "relay")).toMatchObject({
      status: "ok",
      detail: expect.stringContaining("204"),
    });
  });

  it("notices a relay that is blocked", async () => {
    const stage = await scenario();
    stage.world.intercept("webhook", answer(403));
    expect(await check(stage, "relay")).toMatchObject({ status: "warning", detail: expect.stringContaining("403") });
  });

  it("notices relays that share their caller's connections", async () => {
    const stage = await scenario();
    let held = 0;
    stage.world.intercept("webhook", async (call, proceed) => {
      if (call.url.endsWith("/hold")) await stage.world.sleep(2000 * Math.floor(held++ / 6));
      return proceed();
    });
    expect(await check(stage, "relay")).toMatchObject({ status: "warning", detail: expect.stringContaining("only 6") });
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
