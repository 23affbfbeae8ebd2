-- What the engine reads to decide on a retry. The rules themselves are in core/retry.ts.

-- Returns max_retries as the API has it, where null means automatic.
create function FUNCTION_SET.max_retries_of(p_stored integer, p_is_automatic boolean) returns integer
language sql immutable
  return case when p_is_automatic then null else p_stored end;

-- Returns RetryHistory in core/retry.ts for an execution's present attempt, or null if no attempt has come before it
-- since the execution was last reopened.
create function FUNCTION_SET.retry_history(
  p_schedule_id bigint, p_ready_at timestamptz, p_attempt integer, p_earlier_attempts integer, p_attempts jsonb
) returns json language plpgsql stable as $$
declare
  v_previous jsonb := p_attempts -> (p_attempt - 1)::text;
begin
  if p_attempt - 1 <= p_earlier_attempts then
    return null;
  end if;
  return json_build_object('error', v_previous -> 'error', 'failing', v_previous -> 'failing',
    -- The calendar would also give occurrences that a pause or max_runs withholds, so the history is asked instead.
    'next_occurrence', (select tickless.ms(scheduled_for) from tickless.executions
      where schedule_id = p_schedule_id and scheduled_for > p_ready_at and (trigger <> 'manual') is true
      order by scheduled_for limit 1));
end $$;
