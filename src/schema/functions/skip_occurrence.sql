-- Stores a schedule's list of skips, the newest of which starts at p_at. It fails as stale if the occurrence at p_at
-- has already started.
create function FUNCTION_SET.skip_occurrence(
  p_now timestamptz, p_id bigint, p_revision integer, p_at timestamptz, p_skips jsonb
) returns void language plpgsql as $$
declare
  s tickless.schedules := FUNCTION_SET.lock_unchanged_schedule(p_id, p_revision);
begin
  -- This lock waits for a claim in progress, and any later claim sees the skip. Without it, a skip could be accepted
  -- for an occurrence that is being sent (P9).
  perform from tickless.executions where id in (s.next_execution_id, s.snooze_execution_id) for update;
  perform tickless.expect(not exists (select from tickless.executions
    where schedule_id = s.id and scheduled_for = p_at and attempt > 0
      and (trigger <> 'manual' or id = s.snooze_execution_id)), 'the occurrence');
  update tickless.schedules set skips = p_skips, updated_at = p_now, revision = revision + 1 where id = s.id;
end $$;
