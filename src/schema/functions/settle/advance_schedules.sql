-- The optimistic lock: a schedule advances only while it still points at the row that was claimed.
-- The caller holds the schedules' locks. Returns the new due times.
create function tickless_v2.advance_schedules(p_now timestamptz, p_advances tickless_v2.advance[]) returns float8[]
language plpgsql as $$
declare
  v_due float8[];
  v_paused bigint[];
begin
  select tickless_v2.point_at_occurrences(array_agg(a.schedule_id), array_agg(a.next), array_agg(a.runs)),
    array_agg(a.schedule_id) filter (where a.pauses)
  into v_due, v_paused
  from unnest(p_advances) a
  where (select next_execution_id = a.execution_id from tickless.schedules where id = a.schedule_id);
  -- P10: its next occurrence could not be worked out, which must not pass for the end of its calendar.
  if v_paused is not null then
    update tickless.schedules set state = 'paused', updated_at = p_now, revision = revision + 1 where id = any(v_paused);
    perform tickless_v2.record_events(p_now, v_paused, 'pause', '{"reason": "Its next occurrence could not be worked out."}');
  end if;
  return v_due;
end $$;
