import { defineWorkflow } from "tickless-sdk/serve";
import * as z from "zod";
import { services } from "./services.js";

/** Each wait counts from the charge before it. */
const WORKING_DAYS = [1, 3, 7];

export const dunning = defineWorkflow({
  id: "dunning",
  input: z.object({ user: z.string(), invoice: z.string() }),
  async run({ input: { user, invoice }, step }) {
    for (const days of WORKING_DAYS) {
      await step.run("remind", ({ idempotencyKey }) => services.mail(user, "payment failed", idempotencyKey));
      if (await step.waitFor("payment", { signal: "paid", timeout: `${days} working days` })) return "paid by hand";
      const charge = await step.run("charge", ({ idempotencyKey }) => services.charge(invoice, idempotencyKey));
      if (charge === "paid") return "charged";
    }
    await step.run("suspend", () => services.suspend(user));
    return "suspended";
  },
});

/** Working days are Monday to Friday in the user's zone. A `calendar_id` would leave out holidays too. */
export async function startDunning(user: string, invoice: string, timezone: string): Promise<void> {
  const key = `dunning:${invoice}`;
  await dunning.schedule({ user, invoice }, { run_at: "now", timezone, key, user_id: user, if_exists: "keep" });
}

export async function notePayment(invoice: string): Promise<void> {
  await dunning.signal(`dunning:${invoice}`, "paid");
}
