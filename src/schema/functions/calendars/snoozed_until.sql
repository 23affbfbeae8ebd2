-- The time of a schedule's snooze, unless that was withdrawn before it ran.
create function tickless_v2.snoozed_until(p_snooze_execution_id text) returns float8 language plpgsql stable strict as $$
begin
  return (select tickless.ms(scheduled_for) from tickless.executions
    where id = p_snooze_execution_id collate "C" and (status <> 'cancelled' or attempt > 0));
end $$;
