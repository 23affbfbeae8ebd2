import { and, eq, gt, isNotNull } from "drizzle-orm";
import { createClient } from "tickless-sdk/client";
import { defineWorkflow, type ReconcileRow } from "tickless-sdk/serve";
import * as z from "zod";
import { db, type User, users } from "./db.js";
import { mailer } from "./mail.js";

const ForUser = z.object({ user: z.uuid() });
type ForUser = z.infer<typeof ForUser>;

async function mail(executionId: string, userId: string, subject: string): Promise<void> {
  const [user] = await db.select().from(users).where(eq(users.id, userId));
  if (user) await mailer.send(executionId, user.email, subject);
}

export const trialEnding = defineWorkflow({
  id: "trial-ending",
  input: ForUser,
  run: ({ input, execution_id }) => mail(execution_id, input.user, "Your trial ends tomorrow"),
});

export const digest = defineWorkflow({
  id: "digest",
  input: ForUser,
  run: ({ input, execution_id }) => mail(execution_id, input.user, "Your daily digest"),
});

/** Sign-up and the nightly reconcile both use this, so that they never disagree about a digest. */
export function digestOf({ id, timezone, digestHour }: User) {
  return { key: `digest:${id}`, user_id: id, input: { user: id }, cron: `0 ${digestHour} * * *`, timezone };
}

/** A generator reads the table only after the reconcile has begun, so a user who signs up meanwhile keeps their digest. */
async function* allDigests(): AsyncGenerator<ReconcileRow<ForUser>> {
  for (let last: User | undefined; ; ) {
    const wanted = and(isNotNull(users.digestHour), last && gt(users.id, last.id));
    const page: User[] = await db.select().from(users).where(wanted).orderBy(users.id).limit(1000);
    if (page.length === 0) return;
    yield* page.map(digestOf);
    last = page.at(-1);
  }
}

/** Catches whatever changed the table without telling Tickless, such as an import or a fix in SQL. */
export const reconcileDigests = defineWorkflow({
  id: "reconcile-digests",
  schedule: { cron: "0 3 * * *", timezone: "UTC" },
  async run() {
    const { errors, ...counts } = await digest.reconcile(allDigests());
    for (const { key, detail } of errors) console.error(`${key}: ${detail}`);
    // A run's result is stored under no user, so it must not hold the keys, which an erase would then miss.
    return { ...counts, errors: errors.length };
  },
});

/** Its own timer has the user's scope, so the erase removes that too. */
export const forget = defineWorkflow({
  id: "forget",
  input: ForUser,
  async run({ input }) {
    const client = createClient({ url: process.env.TICKLESS_URL, apiKey: process.env.TICKLESS_API_KEY });
    await client.erase({ user_id: input.user });
  },
});
