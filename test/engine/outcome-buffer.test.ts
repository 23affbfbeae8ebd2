import { expect, it } from "vitest";
import { OutcomeBuffer } from "../../src/engine/drain/outcome-buffer.js";
import { VirtualClock } from "../../src/testing/virtual-clock.js";

const advancesIn = (buffer) => buffer.takeBatch().map(({ advance }) => advance.execution_id);

it("writes an advance at once unless it is its schedule's last, which comes with the outcome", () => {
  const clock = new VirtualClock(0);
  const buffer = new OutcomeBuffer(clock, () => {});
  const last = { execution_id: "one-off", next: null };
  buffer.addAdvance(last);
  buffer.addAdvance({ execution_id: "recurring", next: 60_000 });
  buffer.addAdvance({ execution_id: "unreadable", next: null, pause_reason: "The timing cannot be read." });
  expect(advancesIn(buffer)).toEqual(["recurring", "unreadable"]);
  expect(buffer.state).toBeNull();

  buffer.addOutcome({ id: "one-off" }, last, {});
  expect(advancesIn(buffer)).toEqual(["one-off"]);
  expect(clock.nextTimerAt).toBe(Infinity);
});

it("writes a last advance alone once its request has taken three seconds", async () => {
  const clock = new VirtualClock(0);
  const written = [];
  const buffer = new OutcomeBuffer(clock, () => written.push(...advancesIn(buffer).map((id) => [id, clock.now()])));
  for (const id of ["quick", "slow", "later"]) {
    buffer.addAdvance({ execution_id: id, next: null });
    await clock.advanceTo(clock.now() + 500);
  }
  buffer.addOutcome({ id: "quick" }, null, {});
  buffer.takeBatch();
  await clock.advanceTo(10_000);
  expect(written).toEqual([
    ["slow", 3500],
    ["later", 4000],
  ]);
});

it("keeps both outcomes of an execution that was claimed twice, for a batch each", () => {
  const buffer = new OutcomeBuffer({ now: () => 0 }, () => {});
  for (const attempt of [2, 1]) buffer.addOutcome({ id: "twice", attempt }, null, {});
  expect(buffer.takeBatch()).toMatchObject([{ outcome: { attempt: 2 } }]);
  expect(buffer.state).toMatchObject({ outcomes: 1 });
  expect(buffer.takeBatch()).toMatchObject([{ outcome: { attempt: 1 } }]);
  expect(buffer.state).toBeNull();
});
