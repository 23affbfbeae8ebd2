import { expect, it } from "vitest";
import { createDemoReceiver } from "../../src/local/demo-receiver.js";
import { SECOND, scenario } from "../support/scenario.js";

it("the demo receiver verifies a batch, and reports each of its executions", async () => {
  const t = await scenario({ workflow: { batch: { size: 10 } } });
  const arrivals = [];
  const api = { url: t.world.env.TICKLESS_URL, apiKey: t.world.env.TICKLESS_API_KEY };
  const receive = createDemoReceiver(api, (arrival) => arrivals.push(arrival));
  t.job.respond(({ url, method, headers, text }) => receive(new Request(url, { method, headers, body: text })));
  await t.createMany(2, (n) => ({ run_at: "1s", params: n }));
  await t.until(3 * SECOND);
  expect(arrivals).toMatchObject([0, 1].map((params) => ({ verified: true, data: { params } })));
});
