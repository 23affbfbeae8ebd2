/** The runtime that wrangler.toml asks for. A test keeps the two equal. */
export const COMPATIBILITY = {
  compatibilityDate: "2026-04-26",
  compatibilityFlags: ["global_fetch_strictly_public"],
};
