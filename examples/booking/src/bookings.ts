import * as z from "zod";

export const Booking = z.object({ email: z.email(), starts_at: z.iso.datetime({ offset: true }) });
export type Booking = z.infer<typeof Booking>;

/** Stands in for the app's database. */
export const bookings = new Map<string, Booking>();
