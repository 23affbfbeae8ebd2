import { expect, onTestFinished, test } from "vitest";
import { startLocalStack } from "../../src/local/stack.js";

test("a sender sees why its large upload was refused", async () => {
  const stack = await startLocalStack();
  onTestFinished(stack.close);
  const body = JSON.stringify({ task_text: "x".repeat(9_000_000) });
  for (const [key, code] of [
    [stack.apiKey, "too_large"],
    ["wrong", "unauthorized"],
  ]) {
    const headers = { authorization: `Bearer ${key}` };
    const response = await fetch(`${stack.url}/schedules`, { method: "POST", headers, body });
    expect(await response.json()).toMatchObject({ code });
  }
});
