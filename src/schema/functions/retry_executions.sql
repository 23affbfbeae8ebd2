-- Runs finished executions again on request. Returns the ids that it reopened, which leave out any execution that is
-- still open, has succeeded, or belongs to a cancelled schedule.
create function FUNCTION_SET.retry_executions(p_now timestamptz, p_ids text[]) returns text[]
language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan
as $$
begin
  perform FUNCTION_SET.lock_schedules(array(select schedule_id from tickless.executions where id = any(p_ids)), '{}');
  return FUNCTION_SET.reopen_executions(p_now, p_ids);
end $$;
