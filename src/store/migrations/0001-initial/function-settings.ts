/**
 * A function's plans are cached, often from when the tables were empty or their statistics stale, and a burst comes
 * faster than ANALYZE. These settings leave the planner only index lookups. For the same reason, a condition that
 * must not choose the index is written `(…) is true`.
 */
export const BY_INDEX_ONLY =
  "set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off " +
  "set jit = off set plan_cache_mode = force_generic_plan";
