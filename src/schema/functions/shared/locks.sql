-- Lock order: workflows by id, schedules by id, then executions and gates. Every writer but the claim starts here.
-- Returns the workflows that it locked.
create function FUNCTION_SET.lock_schedules(p_schedule_ids bigint[], p_workflow_ids text[]) returns text[]
language plpgsql as $$
declare
  v_workflow_ids text[] := array(
    select workflow_id from tickless.schedules where id = any(p_schedule_ids) union select unnest(p_workflow_ids));
  v_all_locked boolean;
begin
  -- Writers share this lock, and an edit of the workflow excludes them: its pause and its limits hold still.
  perform from tickless.workflows where id = any(v_workflow_ids) order by id for key share;
  perform from tickless.workflows where id = any(v_workflow_ids) and (max_concurrency is not null or limits is not null)
    order by id for no key update;
  select coalesce(bool_and(workflow_id = any(v_workflow_ids)), true) into v_all_locked from (
    select workflow_id from tickless.schedules where id = any(p_schedule_ids) order by id for no key update) locked;
  perform tickless.expect(v_all_locked, 'the workflow of a schedule');
  return v_workflow_ids;
end $$;

create function FUNCTION_SET.lock_runnable_schedule(p_id bigint, p_revision integer) returns tickless.schedules
language plpgsql as $$
declare
  s tickless.schedules;
begin
  perform FUNCTION_SET.lock_schedules(array[p_id], '{}');
  select * into s from tickless.schedules where id = p_id;
  perform tickless.expect(s.revision = p_revision, 'the schedule');
  return s;
end $$;
