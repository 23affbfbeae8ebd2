-- P5. The first update waits for a claim in progress, so the second sees the row that the claim took.
-- Returns the executions that it cancelled.
create function tickless_v2.stop_executions(p_now timestamptz, p_schedule_id bigint, p_state text) returns text[]
language plpgsql as $$
declare
  v_ids text[];
begin
  with cancelled as (
    update tickless.executions set
      status = 'cancelled', due_at = null, parked = null, claim_token = null, finished_at = p_now,
      error = concat_ws(' Before that: ', 'The schedule was ' || p_state || '.', error)
    where schedule_id = p_schedule_id and finished_at is null and (status = 'pending') is true
    returning id)
  select array_agg(id) into v_ids from cancelled;
  update tickless.executions set stopped = true where schedule_id = p_schedule_id and finished_at is null;
  return v_ids;
end $$;
