-- Takes a schedule off its next execution. A row that is already due stays, and so does a trace of those after it.
create function tickless_v2.leave_next_execution(p_now timestamptz, s tickless.schedules, c tickless_v2.schedule_change)
returns void language plpgsql as $$
declare
  e tickless.executions;
  v_owed float8[];
  v_runs integer := 0;
begin
  select * into e from tickless.executions where id = s.next_execution_id for update;
  if e.status = 'pending' and e.attempt = 0 and e.scheduled_for > p_now then
    delete from tickless.executions where id = e.id;
  elsif e.id is not null then
    v_runs := (c.action = 'edit' or e.attempt > 0)::integer;
    -- The schedule may have advanced since the caller listed what was owed.
    v_owed := array(select o from unnest(c.owed) o where o > tickless.ms(e.scheduled_for));
    if v_owed <> '{}' then
      perform tickless_v2.record_missed(p_now, s, tickless.at(v_owed[1]), tickless.at(c.owed_until),
        c.owed_count - (cardinality(c.owed) - cardinality(v_owed)),
        'Not yet started when the schedule was stopped or its timing changed.');
    else
      perform tickless.expect(coalesce(c.owed_count = cardinality(c.owed), true), 'the next execution');
    end if;
  end if;
  update tickless.schedules
    set next_execution_id = null, next_run_at = null, withheld_at = null, run_count = run_count + v_runs
    where id = s.id;
end $$;
