-- What a candidate is claimed for under its schedule's overlap, or null if another writer has the schedule locked.
create function tickless_v2.check_overlap(c tickless_v2.candidate, p_has_just_started boolean) returns text
language plpgsql as $$
declare
  v_snooze_id text;
begin
  -- Lock first, and look in a later statement, whose snapshot sees the previous holder's claim.
  select snooze_execution_id into v_snooze_id from tickless.schedules
    where id = c.schedule_id for no key update skip locked;
  if not found then
    return null;
  end if;
  return (
    select case
      when not p_has_just_started and not tickless_v2.is_overlapping(e, c.overlap, coalesce(w.paused, false))
        then 'deliver'
      -- P9: a snooze, and a run that someone asked to have again, wait their turn.
      when c.overlap = 'skip' and e.attempt = e.earlier_attempts and not e.replayed
        and e.id is distinct from v_snooze_id then 'skipped'
      else 'overlap' end
    from tickless.executions e left join tickless.workflows w on w.id = e.workflow_id where e.id = c.id);
end $$;
