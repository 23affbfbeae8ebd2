import { describe, expect, it } from "vitest";
import { isoAt, MINUTE, SECOND, scenario } from "../support/scenario.js";
import { answerAfter, beforeQuery, failQueries, isSettle, occurrencesIn } from "./support.js";

describe("a schedule goes on", () => {
  it("after its label is edited in the middle of a fire", async () => {
    const { world, job, ok, create, until } = await scenario();
    const { id } = await create({ every: "20s" });
    beforeQuery(world, isSettle, () => world.sleep(100).then(() => ok("PATCH", `/schedules/${id}`, { label: "New" })));
    await until(MINUTE);
    expect(job.arrivals()).toEqual([20, 40, 60]);
  });

  it("after its advance failed and the outcome was written later", async () => {
    const { world, job, create, until } = await scenario();
    job.respond(answerAfter(world, 15 * SECOND));
    await create({ every: "40s" });
    await until(39 * SECOND);
    const restore = failQueries(world, isSettle);
    await until(50 * SECOND);
    restore();
    await until(2 * MINUTE);
    expect(job.arrivals()).toEqual([40, 80, 120]);
  });

  it("after a crash between the request and the advance", async () => {
    const { world, job, create, until } = await scenario({ workflow: { timeout_secs: 5 } });
    await create({ every: "90s" });
    beforeQuery(world, isSettle, ({ invocation }) => {
      invocation?.kill();
      return world.never();
    });
    await until(3 * MINUTE);
    expect(job.arrivals()).toEqual([90, 120, 180]);
    expect(job.requests[1].headers["webhook-id"]).toBe(job.requests[0].headers["webhook-id"]);
  });
});

describe("a run of missed occurrences is on record exactly once", () => {
  /** Thirty occurrences are due when the tick at five minutes claims the first. `meanwhile` precedes its settle. */
  async function catchUp(fields: object, meanwhile: (given: Awaited<ReturnType<typeof scenario>>) => unknown) {
    const given = await scenario();
    await given.addWorkflow("other");
    const { id } = await given.create({ key: "behind", every: "10s", end_at: isoAt(5 * MINUTE), ...fields });
    const restore = given.outage();
    await given.until(5 * MINUTE - SECOND);
    restore();
    beforeQuery(given.world, isSettle, () => meanwhile(given));
    await given.until(8 * MINUTE);
    return given.history(id);
  }

  it("if the schedule is paused while the run is being written", async () => {
    const history = await catchUp({}, ({ ok }) => ok("POST", "/schedules/behind/pause"));
    expect(occurrencesIn(history)).toBe(30);
  });

  it("if the schedule moves to another workflow while the run is being written", async () => {
    const move = ({ ok }) => ok("PATCH", "/schedules/behind", { workflow_id: "other" });
    expect(occurrencesIn(await catchUp({ expires_after_secs: 15 }, move))).toBe(30);
  });
});
