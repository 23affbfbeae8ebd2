// A step's result has the type that JSON gives back.
import { defineWorkflow, snooze } from "tickless-sdk/serve";
import * as z from "zod";

interface User {
  name: string;
  joined: Date;
  nickname?: string;
  plan: "free" | "pro";
  visits: [Date, number];
  friends: User[];
  extra: Record<string, unknown>;
  greet(): string;
}
declare const user: User;

// Prisma and Supabase give a JSON column a type like these.
type Json = string | number | boolean | null | { [key: string]: Json | undefined } | Json[];
type Tree = Date | readonly Tree[];
declare const row: { settings: Json; dates: Tree };

defineWorkflow({
  id: "steps",
  async run({ step }) {
    const loaded = await step.run("load", async () => user);
    loaded.joined satisfies string;
    loaded.plan satisfies "free" | "pro";
    loaded.nickname satisfies string | undefined;
    loaded.visits satisfies [string, number];
    loaded.friends[0]?.joined satisfies string | undefined;
    loaded.extra satisfies Record<string, unknown>;
    // @ts-expect-error JSON has no functions.
    loaded.greet();
    // @ts-expect-error A Map comes back as an empty object.
    (await step.run("map", () => new Map([[1, 2]]))).get(1);
    (await step.run("maybe", () => (user.nickname ? new Date() : null))) satisfies string | null;
    (await step.run("date", () => new Date(), { schema: z.coerce.date() })) satisfies Date;
    (await step.run("row", () => row)).settings satisfies Json;
    (await step.run("tree", () => row.dates)) satisfies string | readonly unknown[];
    (await step.run("some", (): [Date, ...number[]] => [new Date()])) satisfies [string, ...number[]];
    (await step.run("later", () => (user.nickname ? snooze("1h") : { seconds: 1, id: 2 }))).id satisfies number;
    (await step.run("seconds", () => ({ seconds: 1 }))).seconds.toFixed();
    // @ts-expect-error Nothing of a Response is stored.
    (await step.run("post", () => fetch("https://example.com"))).ok;

    const schema = z.object({ by: z.string() });
    const got = await step.waitFor("reply", { signal: ["yes", "no"], timeout: "1d", schema });
    got satisfies { signal: "yes" | "no"; data: { by: string } } | null;
    // @ts-expect-error A wait may time out.
    got.signal;
    // @ts-expect-error A wait needs a timeout.
    await step.waitFor("for ever", { signal: "yes" });
    // @ts-expect-error A delay needs a unit.
    await step.sleep("nap", 5000);
  },
});
