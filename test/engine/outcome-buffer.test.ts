import { expect, it } from "vitest";
import { OutcomeBuffer } from "../../src/engine/drain/outcome-buffer.js";

function bufferWithTwoRunning() {
  const buffer = new OutcomeBuffer({ now: () => 0 });
  buffer.addAdvance({ execution_id: "one-off", next: null });
  buffer.addAdvance({ execution_id: "recurring", next: 60_000 });
  return buffer;
}

/** Adds outcomes, and names the advances of the batch that follows. */
function advancesAfter(buffer, outcomes) {
  for (let id = 0; id < outcomes; id++) buffer.addOutcome({ id }, null, {});
  return buffer.takeBatch().flatMap(({ advance }) => advance?.execution_id ?? []);
}

it("writes every advance in a batch that is not full", () => {
  const buffer = bufferWithTwoRunning();
  expect(advancesAfter(buffer, 249)).toEqual(["one-off", "recurring"]);
  expect(buffer.state).toBeNull();
});

it("leaves a running one-off out of one full batch, and no more", () => {
  const buffer = bufferWithTwoRunning();
  expect(advancesAfter(buffer, 250)).toEqual(["recurring"]);
  expect(buffer.state).toMatchObject({ outcomes: 0 });
  expect(advancesAfter(buffer, 250)).toEqual(["one-off"]);
  expect(buffer.state).toBeNull();
});

it("keeps both outcomes of an execution that was claimed twice, for a batch each", () => {
  const buffer = new OutcomeBuffer({ now: () => 0 });
  for (const attempt of [2, 1]) buffer.addOutcome({ id: "twice", attempt }, null, {});
  expect(buffer.takeBatch()).toMatchObject([{ outcome: { attempt: 2 } }]);
  expect(buffer.state).toMatchObject({ outcomes: 1 });
  expect(buffer.takeBatch()).toMatchObject([{ outcome: { attempt: 1 } }]);
  expect(buffer.state).toBeNull();
});
