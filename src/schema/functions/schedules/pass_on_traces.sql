-- Gives the next execution of each one-off the trace of the request that asked for it.
create function tickless_v2.pass_on_traces(p_ids bigint[]) returns void language plpgsql as $$
begin
  update tickless.executions e set traceparent = s.traceparent from tickless.schedules s
  where s.id = any(p_ids) and (s.traceparent is not null and s.once_at is not null) is true
    and e.id = s.next_execution_id;
end $$;
