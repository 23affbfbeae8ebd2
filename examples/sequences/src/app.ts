import { Hono } from "hono";
import { serve } from "tickless-sdk/serve";
import { dunning, notePayment, startDunning } from "./dunning.js";
import { noteInvitation, onboard, startOnboarding } from "./onboarding.js";

const ZONE = "Europe/Berlin";

export const tickless = serve({ app: "sequences", workflows: [onboard, dunning] });

export const app = new Hono()
  .use(tickless.middleware)
  .post("/users/:user", async (c) => {
    await startOnboarding(c.req.param("user"), ZONE);
    return c.body(null, 204);
  })
  .post("/users/:user/invitations", async (c) => {
    await noteInvitation(c.req.param("user"));
    return c.body(null, 204);
  })
  .post("/users/:user/invoices/:invoice/declined", async (c) => {
    await startDunning(c.req.param("user"), c.req.param("invoice"), ZONE);
    return c.body(null, 204);
  })
  .post("/invoices/:invoice/paid", async (c) => {
    await notePayment(c.req.param("invoice"));
    return c.body(null, 204);
  });
