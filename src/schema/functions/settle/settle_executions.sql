-- Writes outcomes (hand-backs among them), advances schedules, and frees what they blocked.
create function tickless_v2.settle_executions(p_now timestamptz, p_outcomes json, p_advances json) returns json
language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan
as $$
declare
  v_outcomes tickless_v2.outcome[] := array(
    select o from json_populate_recordset(null::tickless_v2.outcome, p_outcomes) o);
  v_advances tickless_v2.advance[] := array(
    select a from json_populate_recordset(null::tickless_v2.advance, p_advances) a);
  v_schedule_ids bigint[] := array(
    select schedule_id from unnest(v_outcomes) union select schedule_id from unnest(v_advances));
  v_workflow_ids text[] := tickless_v2.lock_schedules(
    v_schedule_ids, array(select distinct workflow_id from unnest(v_outcomes)));
  v_written record := tickless_v2.write_outcomes(v_outcomes);
  v_due float8[] := v_written.due;
  v_fenced_out text[] := '{}';
  v_completed bigint[];
  v_has_gates boolean;
begin
  if cardinality(v_written.settled) < cardinality(v_outcomes) then
    v_fenced_out := array(select id from unnest(v_outcomes) except select unnest(v_written.settled));
    perform tickless_v2.keep_late_answers(array(select o from unnest(v_outcomes) o where o.id = any(v_fenced_out)));
    -- P1: an advance falls with its outcome, or it could pass over a missed run that no row records.
    v_advances := array(select a from unnest(v_advances) a where a.execution_id <> all(v_fenced_out));
  end if;

  v_due := v_due || tickless_v2.refund_runs(v_written.unstarted);
  v_completed := tickless_v2.complete_one_offs(p_now, v_advances, v_written.succeeded);
  if cardinality(v_completed) < cardinality(v_schedule_ids) then
    v_due := v_due || tickless_v2.advance_schedules(p_now, v_advances);
    v_schedule_ids := array(select unnest(v_schedule_ids) except select unnest(v_completed));
    perform tickless_v2.finish_schedules(p_now, v_schedule_ids);
  end if;

  v_has_gates := exists (select from tickless.workflows where id = any(v_workflow_ids) and limits is not null)
    or exists (select from unnest(v_outcomes) where gate is not null);
  if v_has_gates and tickless_v2.settle_gates(
    p_now, array(select o from unnest(v_outcomes) o where o.id <> all(v_fenced_out))
  ) then
    v_due := v_due || tickless.ms(p_now);
  end if;
  if tickless_v2.unpark(v_workflow_ids, v_schedule_ids) then
    v_due := v_due || tickless.ms(p_now);
  end if;
  return json_build_object('settled', cardinality(v_written.settled), 'due', v_due,
    'is_any_due', (select min(due_at) from tickless.executions where finished_at is null) <= p_now is true);
end $$;
