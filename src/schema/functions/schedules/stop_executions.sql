-- P5. The first update waits for a claim in progress, so the second sees the row that the claim took.
create function tickless_v2.stop_executions(p_now timestamptz, p_schedule_id bigint, p_state text) returns void
language plpgsql as $$
begin
  update tickless.executions set
    status = 'cancelled', due_at = null, parked = null, claim_token = null, finished_at = p_now,
    error = concat_ws(' Before that: ', 'The schedule was ' || p_state || '.', error)
  where schedule_id = p_schedule_id and finished_at is null and (status = 'pending') is true;
  update tickless.executions set stopped = true where schedule_id = p_schedule_id and finished_at is null;
end $$;
