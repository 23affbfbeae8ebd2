-- p_following is the first occurrence after the range. p_head is what lies before the range of a missed row that
-- reaches into it.
create function FUNCTION_SET.backfill_schedule(
  p_now timestamptz, p_id bigint, p_revision integer, p_occurrences float8[], p_following timestamptz, p_head jsonb
) returns text[] language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan
as $$
declare
  s tickless.schedules := FUNCTION_SET.lock_runnable_schedule(p_id, p_revision);
  -- From its next execution on, the schedule will write the occurrences itself.
  v_occurrences timestamptz[] := array(
    select tickless.at(occurrence) from unnest(p_occurrences) occurrence
    where tickless.at(occurrence)
      < coalesce((select scheduled_for from tickless.executions where id = s.next_execution_id), 'infinity'));
  e tickless.executions;
  v_before integer;
begin
  -- P1: the parts of a missed row before and after the range stay on record, each as a row of its own.
  for e in
    select * from tickless.executions
    where schedule_id = s.id and scheduled_for = any(v_occurrences) and missed_until is not null
    union all select * from tickless.executions where id = p_head ->> 'id'
  loop
    v_before := 0;
    if e.id = p_head ->> 'id' then
      perform tickless.expect(e.missed_until >= v_occurrences[1], 'a missed row');
      v_before := (p_head -> 'count')::integer;
      update tickless.executions set missed_count = v_before, missed_until = tickless.at((p_head -> 'until')::float8)
        where id = e.id;
    end if;
    if e.missed_until >= p_following then
      perform FUNCTION_SET.record_missed(p_now, s, p_following, e.missed_until, greatest(1, e.missed_count - v_before
        - (select count(*)::integer from unnest(v_occurrences) o where o >= e.scheduled_for)), e.error);
    end if;
  end loop;
  return FUNCTION_SET.replay_occurrences(p_now, s, 'backfill', v_occurrences);
end $$;
