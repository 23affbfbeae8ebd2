// Deploys this repository on Vercel, which finds the entry by this import.
import "hono";

export { default } from "./dist/hosts/vercel.js";

export const config = { maxDuration: 300 };
