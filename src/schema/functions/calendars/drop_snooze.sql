-- Withdraws a snooze that has not begun. The caller holds the schedule's lock.
create function tickless_v2.drop_snooze(s tickless.schedules) returns void language plpgsql as $$
begin
  if s.snooze_execution_id is null then
    return;
  end if;
  delete from tickless.executions where id = s.snooze_execution_id and status = 'pending' and attempt = 0;
  update tickless.schedules set snooze_execution_id = null where id = s.id;
end $$;
