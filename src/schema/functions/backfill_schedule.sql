-- Runs a range of a schedule's past occurrences, and returns the executions that it made due.
--
-- One missed row can stand for many occurrences, so the range may cut through one. p_following is the first occurrence
-- after the range. If a missed row starts before the range and reaches into it, p_head gives that row's `id`, and the
-- `count` and the last (`until`) of its occurrences before the range.
create function FUNCTION_SET.backfill_schedule(
  p_now timestamptz, p_id bigint, p_revision integer, p_occurrences float8[], p_following timestamptz, p_head jsonb
) returns text[] language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan
as $$
declare
  s tickless.schedules := FUNCTION_SET.lock_unchanged_schedule(p_id, p_revision);
  -- Occurrences from the next execution onwards are left out, because the schedule will write those itself.
  v_occurrences timestamptz[] := array(
    select tickless.at(occurrence) from unnest(p_occurrences) occurrence
    where tickless.at(occurrence)
      < coalesce((select scheduled_for from tickless.executions where id = s.next_execution_id), 'infinity'));
  e tickless.executions;
  v_before integer;
begin
  -- The parts of a missed row before and after the range each keep a row, or they would vanish from the history (P1).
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
