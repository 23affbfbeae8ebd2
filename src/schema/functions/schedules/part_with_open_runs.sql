-- For an edit that gives a schedule other occurrences, after it has left its next execution.
create function tickless_v2.part_with_open_runs(p_now timestamptz, previous tickless.schedules, s tickless.schedules)
returns void language plpgsql as $$
declare
  v_moved text[];
begin
  if previous.once_at is not null or s.once_at is not null then
    perform tickless_v2.drop_snooze(previous);
  end if;
  -- A one-off that jitter or a limit still held back moves to its new time, instead of firing at both.
  with moved as (
    update tickless.executions set status = 'cancelled', due_at = null, parked = null, claim_token = null,
      finished_at = p_now, error = 'The schedule was given another time.'
    where schedule_id = s.id and scheduled_for = previous.once_at
      and (trigger = 'schedule' and status = 'pending' and attempt = 0 and (parked is not null or ready_at > p_now)) is true
    returning id)
  select array_agg(id) into v_moved from moved;
  perform tickless_v2.refund_runs(v_moved);

  -- P9: the new content is for the new run. A one-off's may yet change before that, so its old run keeps a copy anyway.
  if previous.once_at is not null or s.content <> previous.content then
    update tickless.executions set content = previous.content
    where schedule_id = s.id and finished_at is null
      and (content is null and (attempt > 0 or trigger = 'schedule' and previous.once_at is not null)) is true;
  end if;
end $$;
