-- As ClaimedWorkflow in store/executions/claim.ts.
create function tickless_v2.describe_workflows(p_ids text[]) returns json language plpgsql as $$
begin
  return (
    select coalesce(json_agg(described), '[]') from (
      select id, url, tickless.origin_of(url) as origin, method, body, sealed, timeout_secs, execution_timeout_secs,
        paused, max_concurrency is not null or (limits @? '$[*].concurrency') is true as has_concurrency,
        (select min(per_secs) from json_to_recordset(limits::json) l(per_secs integer)) as shortest_per_secs
      from tickless.workflows where id = any(p_ids)) described);
end $$;
