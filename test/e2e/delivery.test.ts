import { expect, test } from "vitest";
import { unstable_readConfig } from "wrangler";
import { COMPATIBILITY } from "../../src/local/compatibility.js";
import { startLocalStack } from "../../src/local/stack.js";
import { deliveryTests } from "./delivery-suite.js";
import { until } from "./support.js";

test("the stack runs the runtime that wrangler.toml deploys", () => {
  const config = unstable_readConfig({ config: "wrangler.toml" });
  expect(config.compatibility_date).toBe(COMPATIBILITY.compatibilityDate);
  expect(config.compatibility_flags).toEqual(COMPATIBILITY.compatibilityFlags);
  expect(config.triggers.crons).toEqual(["* * * * *"]);
});

deliveryTests(async () => {
  const log = [];
  let qstashCalls = 0;
  const stack = await startLocalStack({
    env: { TICKLESS_TICK_INTERVAL_SECS: "240" },
    onLog: (entry) => log.push(entry),
    intercept: {
      qstash(request, next) {
        qstashCalls += 1;
        return next(request);
      },
    },
  });
  await until(() => expect(log).toContainEqual(expect.objectContaining({ event: "tick" })));
  return { ...stack, log, qstashCalls: () => qstashCalls };
});
