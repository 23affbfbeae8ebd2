import { describe, expect, it } from "vitest";
import { answer, MINUTE, SECOND, scenario } from "../support/scenario.js";

/** The host that first claims the one-off is five seconds ahead, so it does so five seconds early. */
async function claimedByFastHost({ held = false } = {}) {
  let wakes = 0;
  const given = await scenario({
    handler: answer(410),
    onInvocation(invocation) {
      if (invocation.kind === "wake" && ++wakes === 1) invocation.skewMs = 5 * SECOND;
    },
    env: { TICKLESS_WAKE_LEAD_SECS: "10" },
  });
  const { id } = await given.create({ run_at: "30s" });
  if (held) await given.ok("POST", "/workflows/job/pause");
  await given.until(26 * SECOND);
  return { ...given, id };
}

describe("what a host with a faster clock has claimed is not sent early by another", () => {
  it("when its workflow is resumed", async () => {
    const { job, ok, until } = await claimedByFastHost({ held: true });
    await ok("POST", "/workflows/job/resume");
    await until(2 * MINUTE);
    expect(job.arrivals()).toEqual([60]);
  });

  it("when it moves to another workflow", async () => {
    const { id, ok, until, addWorkflow } = await claimedByFastHost({ held: true });
    const other = await addWorkflow("other");
    await ok("PATCH", `/schedules/${id}`, { workflow_id: "other" });
    await until(2 * MINUTE);
    expect(other.arrivals()).toEqual([60]);
  });

  it("when it is retried", async () => {
    const { job, ok, until } = await claimedByFastHost();
    await ok("POST", `/executions/${job.requests[0].headers["webhook-id"]}/retry`);
    await until(2 * MINUTE);
    expect(job.arrivals()).toEqual([25, 60]);
  });
});
