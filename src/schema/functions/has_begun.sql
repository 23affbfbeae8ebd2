-- Returns whether it is too late to change a one-off's run, because its request is on its way, it awaits a callback, or
-- it is over, or because it has stored a step. A pending snooze is a run still to come, so the answer is then false.
create function FUNCTION_SET.has_begun(p_id bigint, p_once_at timestamptz, p_state text, p_snooze_id text)
returns boolean language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set jit = off set plan_cache_mode = force_generic_plan
as $$
begin
  if p_once_at is null then
    return false;
  end if;
  return exists (select from tickless.executions
    where schedule_id = p_id and scheduled_for = p_once_at and trigger <> 'manual'
      -- A run that ended without success before a pause is not over, because the resume reopens it.
      and (status in ('running', 'suspended', 'success') or status = 'pending' and step_bytes is not null
        or status <> 'pending' and (p_state <> 'paused' or held_due_at is not null)) is true)
    and not exists (select from tickless.executions where id = p_snooze_id collate "C"
      and (status = 'pending' and step_bytes is null) is true);
end $$;
