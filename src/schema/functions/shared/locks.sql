-- Writers take their locks in one order, or they would deadlock: workflows by id, schedules by id, executions, and last
-- the gates (see limits.sql). Every writer of schedules or executions starts here, except the claim, which never waits.

-- Locks the schedules, their workflows, and the further workflows given. Returns the workflows that it locked. It fails
-- as stale if a schedule moved to another workflow before it was locked.
create function FUNCTION_SET.lock_schedules(p_schedule_ids bigint[], p_workflow_ids text[]) returns text[]
language plpgsql as $$
declare
  v_workflow_ids text[] := array(
    select workflow_id from tickless.schedules where id = any(p_schedule_ids) union select unnest(p_workflow_ids));
  v_all_locked boolean;
begin
  -- Writers share this lock with each other and with the claim. An edit of the workflow waits for it, so the workflow's
  -- pause and limits cannot change during a write.
  perform from tickless.workflows where id = any(v_workflow_ids) order by id for key share;
  select coalesce(bool_and(workflow_id = any(v_workflow_ids)), true) into v_all_locked from (
    select workflow_id from tickless.schedules where id = any(p_schedule_ids) order by id for no key update) locked;
  perform tickless.expect(v_all_locked, 'the workflow of a schedule');
  return v_workflow_ids;
end $$;

-- Locks one schedule and returns it. It fails as stale if the schedule has changed since the caller read p_revision.
create function FUNCTION_SET.lock_unchanged_schedule(p_id bigint, p_revision integer) returns tickless.schedules
language plpgsql as $$
declare
  s tickless.schedules;
begin
  perform FUNCTION_SET.lock_schedules(array[p_id], '{}');
  select * into s from tickless.schedules where id = p_id;
  perform tickless.expect(s.revision = p_revision, 'the schedule');
  return s;
end $$;
