-- Stores a schedule's skips and moves, which TypeScript has worked out (calendar/exceptions/). p_runs are the times of
-- the runs that the change is about, and the write fails as stale if one of them has begun. p_next is null unless the
-- change gives the schedule other occurrences. Returns the new due times.
create function FUNCTION_SET.change_exceptions(
  p_now timestamptz, p_id bigint, p_revision integer, p_calendar jsonb, p_skips jsonb, p_runs float8[], p_next jsonb
) returns float8[] language plpgsql as $$
declare
  s tickless.schedules := FUNCTION_SET.lock_unchanged_schedule(p_id, p_revision);
begin
  -- This lock waits for a claim in progress, and any later claim sees the change. Without it, a skip or a move could be
  -- accepted for an occurrence that is being sent (P9).
  perform from tickless.executions where id in (s.next_execution_id, s.snooze_execution_id) order by id for update;
  perform tickless.expect(not exists (select from tickless.executions
    where schedule_id = s.id and scheduled_for = any(array(select tickless.at(run) from unnest(p_runs) run))
      and (attempt > 0 or intended) and (trigger <> 'manual' or id = s.snooze_execution_id)), 'the occurrence');
  update tickless.schedules set
    calendar = p_calendar, skips = p_skips, once_at = tickless.at((p_calendar ->> 'at')::float8),
    updated_at = p_now, revision = revision + 1
  where id = s.id;
  return case when p_next is null then '{}' else FUNCTION_SET.plan_after_move(p_now, s, p_next) end;
end $$;

-- Brings a schedule's next execution into line with its moves. NextAfterMove in store/schedules/exceptions.ts says what
-- p_next holds. The caller must hold the locks of the schedule and of that execution.
create function FUNCTION_SET.plan_after_move(p_now timestamptz, s tickless.schedules, p_next jsonb) returns float8[]
language plpgsql as $$
declare
  e tickless.executions;
  v_next float8 := (p_next ->> 'occurrence')::float8;
  v_is_claimed boolean;
  v_due float8[];
begin
  select * into e from tickless.executions where id = s.next_execution_id;
  v_is_claimed := e.attempt > 0 or e.claim_token is not null;
  perform tickless.expect(tickless.ms(e.scheduled_for) = (p_next ->> 'planned')::float8 is true, 'the next execution');

  if not (p_next ->> 'replaces')::boolean then
    -- A drain that has claimed the execution would advance by the calendar that it read before this change. So the
    -- schedule advances here, and the drain's advance then finds nothing to do. Any later claim reads the new calendar.
    return case when v_is_claimed
      then FUNCTION_SET.point_at_occurrences(array[s.id], array[v_next], array[1]) else '{}' end;
  end if;

  perform tickless.expect(not v_is_claimed, 'the next execution');
  delete from tickless.executions where id = e.id;
  if s.once_at is null then
    return FUNCTION_SET.point_at_new_occurrence(s.id, v_next);
  end if;
  v_due := FUNCTION_SET.plan_one_off(p_now, s.id, null);
  perform FUNCTION_SET.copy_traceparents(array[s.id]);
  return v_due;
end $$;
