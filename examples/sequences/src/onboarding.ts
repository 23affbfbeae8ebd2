import { defineWorkflow } from "tickless-sdk/serve";
import * as z from "zod";
import { services } from "./services.js";

export const onboard = defineWorkflow({
  id: "onboard",
  input: z.object({ user: z.string() }),
  async run({ input: { user }, step }) {
    const mail = (template: string): Promise<void> =>
      step.run(template, ({ idempotencyKey }) => services.mail(user, template, idempotencyKey));

    await mail("welcome");
    await step.sleep("settle in", "2d");
    // An invitation that was sent during the sleep has been kept, and ends this wait at once.
    const invited = await step.waitFor("teammate", { signal: "invited", timeout: "5d" });
    await mail(invited ? "team tips" : "invite a teammate");
    await step.sleep("first month", "38d");
    await mail("survey");
  },
});

export async function startOnboarding(user: string, timezone: string): Promise<void> {
  const timing = { run_at: "now", timezone, allowed_hours: "08:00-20:00" };
  await onboard.schedule({ user }, { ...timing, key: `onboard:${user}`, user_id: user, if_exists: "keep" });
}

export async function noteInvitation(user: string): Promise<void> {
  await onboard.signal(`onboard:${user}`, "invited");
}
