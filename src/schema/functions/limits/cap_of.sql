-- How many executions of the whole workflow may run at once, or null for any number.
create function tickless_v2.cap_of(w tickless.workflows) returns integer language sql immutable
  return least(w.max_concurrency,
    jsonb_path_query_first(w.limits, '$[*] ? (exists(@.concurrency) && !exists(@.by)).concurrency')::integer);
