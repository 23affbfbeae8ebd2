-- Leases a batch of due executions, and says of each what it was claimed for. Only 'deliver' spends an attempt; the
-- drain's settle carries out the others. It locks executions first, against the lock order, and so never waits.
create function tickless_v2.claim_due_executions(p_request json) returns json
language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan
as $$
declare
  r tickless_v2.claim_request := json_populate_record(null::tickless_v2.claim_request, p_request);
  v_room jsonb := tickless_v2.find_room(r);
  v_turn integer := r.turn;
  v_picked text[];
  v_is_exhausted boolean;
  v_candidates tickless_v2.candidate[];
  v_filled jsonb;
  v_claimed tickless_v2.candidate[] := '{}';
  v_rows json[] := '{}';
begin
  if not r.is_early then
    perform tickless_v2.open_due_gates(r);
  end if;

  -- P8: when a destination fills up, pick again to reach what was behind it.
  for round in 1..4 loop
    select * into v_picked, v_turn, v_is_exhausted from tickless_v2.pick_due_executions(
      tickless.at(r.now), r.max_rows - cardinality(v_claimed), tickless_v2.workflows_without_room(v_room, r), v_turn);
    exit when v_picked = '{}';
    v_candidates := tickless_v2.examine_executions(tickless.at(r.now), v_picked);
    select * into v_candidates, v_filled from tickless_v2.trim_to_room(r, v_room, v_candidates);
    v_candidates := tickless_v2.apply_limits(r, v_candidates);
    v_rows := v_rows || tickless_v2.lease_executions(r, v_candidates);
    v_claimed := v_claimed || v_candidates;
    exit when v_filled = '{}';
    v_room := tickless_v2.find_room(r) || v_filled;
  end loop;

  return json_build_object(
    'executions', v_rows,
    'workflows', tickless_v2.describe_workflows(array(select distinct workflow_id from unnest(v_claimed))),
    'working_days', array(select tickless_v2.working_days(calendar_id) from unnest(v_claimed)
      where calendar_id is not null group by calendar_id),
    'has_ended_pause', (
      select min(paused_until) from tickless.schedules where state = 'paused') <= tickless.at(r.now) is true,
    'turn', v_turn,
    'backlog', tickless_v2.measure_backlog(r, v_room, v_is_exhausted));
end $$;
