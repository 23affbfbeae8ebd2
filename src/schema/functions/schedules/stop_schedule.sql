-- Pauses or cancels. Returns the new due times.
create function tickless_v2.stop_schedule(
  p_now timestamptz, s tickless.schedules, c tickless_v2.schedule_change, p_origin jsonb
) returns float8[] language plpgsql as $$
declare
  v_state text := case c.action when 'pause' then 'paused' else 'cancelled' end;
  v_reason text := case c.action when 'pause' then p_origin ->> 'reason' end;
  v_is_news boolean := (s.state, s.paused_until, s.pause_reason)
    is distinct from (v_state, tickless.at(c.paused_until), v_reason);
begin
  if s.finished_at is not null then
    -- P5: it has ended since the caller read it, and may have left a manual run.
    perform tickless_v2.stop_executions(p_now, s.id, v_state);
    return '{}';
  end if;
  perform tickless_v2.leave_next_execution(p_now, s, c);
  update tickless.schedules set
    state = v_state, finished_at = case c.action when 'cancel' then p_now end,
    paused_until = tickless.at(c.paused_until), pause_reason = v_reason,
    revision = revision + 1, updated_at = case when v_is_news then p_now else updated_at end
  where id = s.id;
  -- The execution that it pointed at was never counted.
  perform tickless_v2.refund_runs(array_remove(tickless_v2.stop_executions(p_now, s.id, v_state), s.next_execution_id));
  if v_is_news then
    perform tickless_v2.record_events(p_now, array[s.id], c.action, p_origin);
  end if;
  return array_remove(array[c.paused_until], null);
end $$;
