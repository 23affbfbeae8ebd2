-- This settles a batch that Postgres has refused. It writes each entry by itself, so that the one at fault harms no
-- other (P10). The loop runs in SQL, because a Worker on the free plan has too few subrequests to send the entries one
-- by one.

-- An outcome comes as text, since even reading it as JSON may fail. `fence` has the members that identify it.
create type FUNCTION_SET.settle_entry as (
  schedule_id bigint, workflow_id text collate "C", outcome text, status text, fence jsonb, advance jsonb
);

-- Returns SettledOneByOne in store/executions/settle.ts.
create function FUNCTION_SET.settle_one_by_one(p_now timestamptz, p_entries json) returns json language plpgsql as $$
declare
  -- The entries are sorted by workflow, so that gates are locked in the same order as in any settle, and cannot
  -- deadlock.
  v_entries FUNCTION_SET.settle_entry[] := array(
    select (schedule_id, workflow_id, outcome, status, fence, advance)::FUNCTION_SET.settle_entry
    from json_populate_recordset(null::FUNCTION_SET.settle_entry, p_entries) with ordinality
    order by workflow_id, ordinality);
  v_due jsonb := '[]';
  v_is_any_due boolean := false;
  v_refusals jsonb := '[]';
  v_written jsonb;
  v_reason text;
  e FUNCTION_SET.settle_entry;
begin
  perform FUNCTION_SET.lock_schedules(array(select schedule_id from unnest(v_entries)),
    array(select distinct workflow_id from unnest(v_entries) where workflow_id is not null));
  foreach e in array v_entries loop
    select * into v_written, v_reason from FUNCTION_SET.try_to_settle(p_now, e.outcome, e.advance);
    if v_written is null then
      v_written := FUNCTION_SET.settle_refused(p_now, e, v_reason);
      v_refusals := v_refusals || jsonb_build_object(
        'execution_id', coalesce(e.fence -> 'id', e.advance -> 'execution_id'), 'error', v_reason);
    end if;
    v_due := v_due || coalesce(nullif(v_written -> 'due', 'null'), '[]');
    v_is_any_due := coalesce((v_written -> 'is_any_due')::boolean, v_is_any_due);
  end loop;
  return json_build_object('due', v_due, 'is_any_due', v_is_any_due, 'refusals', v_refusals);
end $$;

-- Writes as much of a refused entry as Postgres will take. If the advance is at fault, the schedule pauses. If the
-- outcome is, the execution fails. Returns null if nothing could be written, and the row then comes back when its lease
-- ends.
create function FUNCTION_SET.settle_refused(p_now timestamptz, e FUNCTION_SET.settle_entry, p_reason text) returns jsonb
language plpgsql as $$
declare
  v_pause jsonb := e.advance
    || jsonb_build_object('next', null, 'pause_reason', 'The next occurrence could not be written: ' || p_reason);
  v_failure text := e.fence || jsonb_build_object(
    'status', 'failed', 'error', format('Its outcome (%s) could not be recorded: %s', e.status, p_reason));
begin
  return coalesce(
    (FUNCTION_SET.try_to_settle(p_now, e.outcome, v_pause)).written,
    (FUNCTION_SET.try_to_settle(p_now, v_failure, e.advance)).written,
    (FUNCTION_SET.try_to_settle(p_now, v_failure, v_pause)).written);
end $$;

-- Settles an outcome, an advance or both. If Postgres refuses, nothing is written and `reason` says why.
create function FUNCTION_SET.try_to_settle(
  p_now timestamptz, p_outcome text, p_advance jsonb, out written jsonb, out reason text
) language plpgsql as $$
begin
  written := FUNCTION_SET.settle_executions(
    p_now, concat('[', p_outcome, ']')::json, concat('[', p_advance, ']')::json);
exception
  -- These errors come from a race with another writer or from the server, and not from the entry. The drain tries
  -- again.
  when sqlstate 'TL409' or transaction_rollback or lock_not_available or insufficient_resources or operator_intervention
    then raise;
  when others then
    reason := sqlerrm;
end $$;
