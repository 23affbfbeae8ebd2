-- P10: shares p_limit evenly among the tenants that have something due at this priority, starting after `turn`.
-- Answers their executions interleaved, and the turn of the last.
create function tickless_v2.pick_in_turns(
  p_now timestamptz, p_seconds float8[], p_priority integer, p_limit integer, p_passed_over jsonb, p_taken text[],
  out picked text[], inout turn integer
) language plpgsql as $$
declare
  v_start bigint := turn;
  v_tenants_per_second integer := least(p_limit, greatest(2, 2000 / cardinality(p_seconds)));
begin
  with recursive skipped(slot, tenant, last, place) as (
    -- One index probe for each tenant of each second: from the start to the end, and round again.
    select slot, after, last, 0
    from unnest(p_seconds) slot, (values (v_start, 2147483647), (-2147483649, v_start)) part(after, last)
    union all
    select slot, (
      select tickless.turn_of(tenant_id)::bigint from tickless.executions
      where due_at is not null and tickless.due_second(due_at) = slot and priority = p_priority
        and tickless.turn_of(tenant_id) > tenant and tickless.turn_of(tenant_id) <= last
        and (due_at <= p_now and not p_passed_over ? workflow_id and id <> all(p_taken)) is true
      order by tickless.turn_of(tenant_id) limit 1), last, place + 1
    from skipped where tenant is not null and place < v_tenants_per_second
  ), tenants as materialized (
    select tenant::integer, tenant <= v_start as is_behind, array_agg(slot order by slot) as seconds
    from skipped where place > 0 and tenant is not null group by skipped.tenant order by 2, 1 limit p_limit
  ), locked as materialized (
    select id, nth, is_behind, tenant from tenants, lateral (
      select id, row_number() over () as nth from unnest(seconds) slot, lateral (
        select id from tickless.executions
        where due_at is not null and tickless.due_second(due_at) = slot and priority = p_priority
          and tickless.turn_of(tenant_id) = tenant
          and (due_at <= p_now and not p_passed_over ? workflow_id and id <> all(p_taken)) is true
        limit p_limit for update skip locked) of_second
      limit p_limit / (select count(*) from tenants)) of_tenant)
  select coalesce(array_agg(id order by nth, is_behind, tenant), '{}'),
    coalesce((array_agg(tenant order by nth desc, is_behind desc, tenant desc))[1], v_start)
  into picked, turn from locked;
end $$;
