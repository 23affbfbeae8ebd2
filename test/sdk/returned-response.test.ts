import { describe, expect, it } from "vitest";
import { defineWorkflow, serve } from "../../src/sdk/serve.js";
import { SECOND } from "../support/scenario.js";
import { appScenario } from "./support.js";

const RUN_URL = "https://app.example.com/runs/7";
const CASES = [
  { said: "failed", status: 200, expected: { status: "failed", error: expect.stringContaining("words") } },
  { said: "Failed", status: 500, expected: { status: "failed", error: expect.stringContaining("words") } },
  { said: "running", status: 202, expected: { status: "running" } },
  { said: "suspended", status: 202, expected: { status: "suspended", result: "words" } },
  { said: "cancelled", status: 200, expected: { status: "cancelled", result: "words" } },
  { said: "canceled", status: 200, expected: { status: "cancelled" } },
  { said: "Snoozed", status: 200, expected: { status: "pending", error: null } },
  { said: "success", status: 200, expected: { status: "success", result: "words" } },
  { said: "running", status: 503, expected: { status: "pending", error: expect.stringContaining("words") } },
];

describe("a Response that run returns", () => {
  it.each([false, true])("keeps its Tickless-Status and its link, with background %s", async (background) => {
    const { options, mount, until, history } = await appScenario();
    const workflow = defineWorkflow({
      id: "w",
      background,
      run({ input: { said, status } }) {
        const headers = { "tickless-status": said, "retry-after": "600", "tickless-run-url": RUN_URL };
        return new Response("words", { status, headers });
      },
    });
    await mount(serve({ ...options, workflows: [workflow] })).sync();
    const ids = [];
    for (const { said, status } of CASES) ids.push((await workflow.schedule({ said, status }, { run_at: "1s" })).id);
    await until(8 * SECOND);
    for (const [index, { said, expected }] of CASES.entries()) {
      expect(await history(ids[index]), said).toMatchObject([{ ...expected, run_url: RUN_URL }]);
    }
  });
});
