-- Returns the new due times.
create function tickless_v2.resume_schedule(
  p_now timestamptz, s tickless.schedules, c tickless_v2.schedule_change, p_origin jsonb
) returns float8[] language plpgsql as $$
declare
  v_due float8[] := '{}';
  -- P9: an edit with if_past "skip" has said, during the pause, that it will not fire.
  v_was_passed_by boolean := s.state = 'paused' and exists (select from tickless.executions
    where schedule_id = s.id and scheduled_for = s.once_at and trigger <> 'manual' and (status = 'missed') is true);
begin
  if c.settings is not null then
    perform tickless_v2.save_settings(s, c.settings);
  end if;
  update tickless.schedules set
    state = 'active', finished_at = null, paused_until = null, pause_reason = null,
    revision = revision + 1, updated_at = p_now
  where id = s.id returning * into s;
  update tickless.executions set stopped = false where schedule_id = s.id and finished_at is null and stopped;

  if c.next is not null then
    v_due := tickless_v2.point_past_history(s.id, c.next);
  elsif s.once_at is not null and c.if_past is distinct from 'skip' and not v_was_passed_by then
    v_due := tickless_v2.run_past_one_off(p_now, s);
  end if;
  perform tickless_v2.pass_on_traces(array[s.id]);
  perform tickless_v2.record_events(p_now, array[s.id], 'resume', p_origin);
  return v_due;
end $$;
