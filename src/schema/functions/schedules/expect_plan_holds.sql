-- Fails the write as stale unless the schedule is still what the change was planned on.
create function tickless_v2.expect_plan_holds(s tickless.schedules, c tickless_v2.schedule_change) returns void
language plpgsql as $$
declare
  edited tickless.schedules;
begin
  -- Stops carry no revision: they hold whatever else has happened.
  if c.revision is not null and c.revision is distinct from s.revision then
    -- An edit may follow one that it has not seen, if it overwrites all that differs. Else racing edits would starve.
    edited := jsonb_populate_record(s, c.settings);
    perform tickless.expect(s.id is not null and s.finished_at is null
      and not tickless_v2.changed_fields(s, edited) && c.relies_on
      and (c.retimed or s.calendar = edited.calendar)
      and (c.replan or (s.jitter_secs, s.max_runs) is not distinct from (edited.jitter_secs, edited.max_runs)),
      'the schedule');
  end if;
  -- P9: a claim does not change the revision, and new content that comes just after it would never be sent.
  if c.expects_unbegun then
    perform from tickless.executions where schedule_id = s.id and scheduled_for = s.once_at and trigger <> 'manual'
      for update;
    perform tickless.expect(not tickless_v2.has_begun(s.id, s.once_at, s.state, s.snooze_execution_id), 'the run');
  end if;
end $$;
