-- Points a schedule at an occurrence that the caller took to be after all on record. Returns the due times.
create function tickless_v2.point_past_history(p_id bigint, p_next float8) returns float8[] language plpgsql as $$
begin
  -- P2: an advance or a claim may have come between the caller's read and the schedule's lock.
  perform tickless.expect(not exists (select from tickless.executions
    where schedule_id = p_id and scheduled_for >= tickless.at(p_next) and trigger <> 'manual'), 'the history');
  return tickless_v2.point_at_occurrences(array[p_id], array[p_next], array[0]);
end $$;
