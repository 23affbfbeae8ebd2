import { describe, expect, it } from "vitest";
import { DAY, HOUR, MINUTE, SECOND, scenario } from "../support/scenario.js";
import { awakeMs, usageOver } from "./usage.js";

// docs/costs.md states these counts.
describe("a day in steady state", () => {
  it.each([
    { name: "no schedules", cron: null, fires: 0, awake: 120, commands: 2976 },
    { name: "one daily schedule", cron: "30 9 * * *", fires: 1, awake: 126.1, commands: 2994 },
    { name: "one hourly schedule", cron: "30 * * * *", fires: 24, awake: 144.9, commands: 3312 },
  ])("with $name", async ({ cron, fires, awake, commands }) => {
    const { world, create, until } = await scenario({ wakeups: "qstash" });
    if (cron) await create({ cron });
    await until(HOUR + 45 * MINUTE + 30 * SECOND);
    const day = await usageOver(world, DAY);

    expect(day).toMatchObject({ ticks: 1440, executions: fires, messages: fires, wakes: fires });
    expect(day.awakeMinutes).toBeGreaterThanOrEqual(24 * 5);
    expect(day.awakeMinutes).toBeLessThanOrEqual(awake);
    expect(day.commands).toBeLessThanOrEqual(commands);
  });

  it("with one schedule every minute, counted over an hour", async () => {
    const { world, create, until } = await scenario({ wakeups: "qstash" });
    await create({ cron: "* * * * *" });
    await until(5 * MINUTE + 30 * SECOND);
    const hour = await usageOver(world, HOUR);

    expect(hour).toMatchObject({ awakeMinutes: 60, executions: 60, messages: 60, wakes: 60 });
    expect(hour.commands * 24).toBeLessThanOrEqual(15_840);
  });
});

describe("with a Durable Object's alarm", () => {
  it.each([
    { name: "no schedules", cron: null, fires: 0, awake: 120, calls: 1464 },
    { name: "one daily schedule", cron: "30 9 * * *", fires: 1, awake: 126.1, calls: 1470 },
    { name: "one hourly schedule", cron: "30 * * * *", fires: 24, awake: 144.9, calls: 1560 },
  ])("a day with $name", async ({ cron, fires, awake, calls }) => {
    const { world, create, until } = await scenario({ wakeups: "alarm" });
    if (cron) await create({ cron });
    await until(HOUR + 45 * MINUTE + 30 * SECOND);
    const day = await usageOver(world, DAY);

    expect(day).toMatchObject({ ticks: 1440, executions: fires, wakes: fires, messages: 0, commands: 0 });
    expect(day.awakeMinutes).toBeLessThanOrEqual(awake);
    expect(day.objectRequests).toBeLessThanOrEqual(calls);
  });

  it("rows are written for each second, and not for each fire", async () => {
    const rowsFor = async (count: number) => {
      const { world, createMany, until } = await scenario({ wakeups: "alarm" });
      await createMany(count, { every: "10s" });
      await until(65 * SECOND);
      const { executions, objectRows } = await usageOver(world, MINUTE);
      await world.close();
      expect(executions).toBe(6 * count);
      return objectRows;
    };
    const few = await rowsFor(1);
    expect(few).toBeLessThanOrEqual(6 * 8);
    expect(await rowsFor(100)).toBe(few);
  });
});

it("counts Neon as awake until five minutes after each query", () => {
  const queries = [-2, 10, 12, 58].map((minute) => minute * MINUTE);
  expect(awakeMs(queries, 0, HOUR) / MINUTE).toBe(3 + 7 + 2);
});
