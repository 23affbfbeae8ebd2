import { eq } from "drizzle-orm";
import { Hono } from "hono";
import { serve } from "tickless-sdk/serve";
import * as z from "zod";
import { db, users } from "./db.js";
import { digest, digestOf, forget, reconcileDigests, trialEnding } from "./workflows.js";

export const tickless = serve({ app: "accounts", workflows: [trialEnding, digest, reconcileDigests, forget] });

export const app = new Hono();
app.use(tickless.middleware);

const SignUp = z.object({
  email: z.email(),
  timezone: z.enum(["UTC", ...Intl.supportedValuesOf("timeZone")], "must be a time zone, such as Europe/Berlin"),
  digestHour: z.int().min(0).max(23).default(8),
});

// The user and both timers are committed together, or none of them is.
app.post("/users", async (c) => {
  const { data, error } = SignUp.safeParse(await c.req.json().catch(() => null));
  if (error) return c.text(z.prettifyError(error), 400);
  const created = await db.transaction(async (tx) => {
    const [user] = await tx.insert(users).values(data).onConflictDoNothing().returning();
    if (!user) return undefined;
    const { input, ...fields } = digestOf(user);
    await digest.schedule(input, { ...fields, tx });
    await trialEnding.schedule(input, { run_at: "13d", key: `trial:${user.id}`, user_id: user.id, tx });
    return user;
  });
  return created ? c.json(created, 201) : c.text("That address has an account already.", 409);
});

// A real app would take the id from its session. The erase is a timer, so that it happens even if the app dies here.
app.delete("/users/:id", async (c) => {
  const { data: id } = z.uuid().safeParse(c.req.param("id"));
  if (!id) return c.notFound();
  const wasDeleted = await db.transaction(async (tx) => {
    const [user] = await tx.delete(users).where(eq(users.id, id)).returning();
    if (user) await forget.schedule({ user: user.id }, { run_at: "1s", user_id: user.id, tx });
    return user !== undefined;
  });
  return wasDeleted ? c.body(null, 204) : c.notFound();
});
