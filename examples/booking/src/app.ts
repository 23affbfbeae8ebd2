import { Hono } from "hono";
import { serve } from "tickless-sdk/serve";
import * as z from "zod";
import { Booking, bookings } from "./bookings.js";
import { agenda, cancelReminders, remind, setReminders } from "./workflows.js";

export const tickless = serve({ app: "booking", workflows: [remind, agenda] });

export const app = new Hono();
app.use(tickless.middleware);

// Makes a booking, or moves it.
app.put("/bookings/:id", async (c) => {
  const { data: booking, error } = Booking.safeParse(await c.req.json().catch(() => null));
  if (error) return c.text(z.prettifyError(error), 400);
  await setReminders(c.req.param("id"), booking);
  bookings.set(c.req.param("id"), booking);
  return c.json(booking);
});

app.delete("/bookings/:id", async (c) => {
  await cancelReminders(c.req.param("id"));
  bookings.delete(c.req.param("id"));
  return c.body(null, 204);
});
