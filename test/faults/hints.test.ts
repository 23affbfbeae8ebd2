import { describe, expect, it } from "vitest";
import { MINUTE, SECOND, START, scenario } from "../support/scenario.js";
import { beforeQuery, isScheduleWrite } from "./support.js";

describe("when Redis or QStash fails", () => {
  it("arms a distant slot after a failed touch, since the old window still looks clean", async () => {
    const { world, job, create, until } = await scenario();
    await until(3 * MINUTE + 10 * SECOND);
    const restore = world.down("redis");
    await create({ run_at: "10m" });
    restore();
    await until(14 * MINUTE);
    expect(job.arrivals()).toEqual([790]);
  });

  it("finds a write whose touch was wiped before its commit", async () => {
    const { world, job, create, until } = await scenario();
    await until(3 * MINUTE - SECOND);
    // A tick sweeps between the wipe and the commit.
    beforeQuery(world, isScheduleWrite, () => world.wipeRedis().then(() => world.sleep(2 * SECOND)));
    await create({ run_at: "10m" });
    await until(14 * MINUTE);
    expect(job.arrivals()).toEqual([779]);
  });

  it("finds a write whose invocation died before it could arm", async () => {
    const { world, job, create, until } = await scenario();
    await until(3 * MINUTE + 10 * SECOND);
    beforeQuery(world, isScheduleWrite, ({ invocation }) => invocation?.kill());
    await expect(create({ run_at: "100s" })).rejects.toThrow("killed");
    await until(6 * MINUTE);
    expect(job.arrivals()).toEqual([290]);
  });

  it("is back on time after one dropped wake", async () => {
    const { world, job, create, until } = await scenario();
    const restore = world.intercept("wake", async () => {
      restore();
      return new Response();
    });
    await create({ cron: "30 * * * * *" });
    await until(3 * MINUTE);
    expect(job.arrivals()).toEqual([60, 90, 150]);
  });

  it("fires from the tick alone while both are down", async () => {
    const { world, job, create, until } = await scenario();
    for (const service of ["redis", "qstash"] as const) world.down(service);
    await create({ cron: "30 * * * * *" });
    await until(3 * MINUTE);
    expect(job.arrivals()).toEqual([60, 120, 180]);
  });
});

describe("a timer that fires a millisecond early", () => {
  it("neither sends early nor leaves the slot to the tick", async () => {
    const { job, create, until } = await scenario({ onInvocation: (invocation) => (invocation.timersEarlyMs = 1) });
    await create({ run_at: "10s" });
    await until(MINUTE);
    expect(job.requests.map(({ at }) => at - START)).toEqual([10 * SECOND]);
  });
});
