-- Makes a one-off whose time has passed due now, unless it is running or has succeeded. Returns the due times.
create function tickless_v2.run_past_one_off(p_now timestamptz, s tickless.schedules) returns float8[]
language plpgsql as $$
begin
  update tickless.schedules set next_execution_id = replayed.id, next_run_at = p_now
  from unnest(tickless_v2.replay_occurrences(p_now, s, 'schedule', array[s.once_at])) replayed(id)
  where schedules.id = s.id;
  return array[tickless.ms(p_now)];
end $$;
