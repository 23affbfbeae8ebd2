create function tickless_v2.free_places(p_workflow_id text, p_max_concurrency integer) returns integer
language plpgsql as $$
begin
  return p_max_concurrency
    - (select count(*) from tickless.executions where workflow_id = p_workflow_id and status = 'running');
end $$;
