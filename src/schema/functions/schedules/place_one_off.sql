-- Gives a one-off the run at its new time. p_if_past is null unless that time has passed. Returns the due times.
create function tickless_v2.place_one_off(p_now timestamptz, p_id bigint, p_if_past text) returns float8[]
language plpgsql as $$
declare
  s tickless.schedules;
begin
  select * into s from tickless.schedules where id = p_id;
  -- P2 allows one execution for each second, so a second that has a run gives way to the next.
  while exists (
    select from tickless.executions where schedule_id = s.id and scheduled_for = s.once_at and trigger <> 'manual'
  ) loop
    update tickless.schedules set once_at = once_at + interval '1 second',
      calendar = calendar || jsonb_build_object('at', tickless.ms(once_at)::bigint + 1000)
    where id = s.id returning * into s;
  end loop;

  if p_if_past = 'skip' then
    perform tickless_v2.record_missed(p_now, s, s.once_at, s.once_at, 1, 'Its time had passed, and if_past is "skip".', false);
  end if;
  return case
    when p_if_past = 'skip' or s.state <> 'active' then '{}'
    when s.once_at <= p_now and p_if_past = 'run' then tickless_v2.run_past_one_off(p_now, s)
    else tickless_v2.point_at_occurrences(array[s.id], array[tickless.ms(s.once_at)], array[0]) end;
end $$;
