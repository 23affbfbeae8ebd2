-- Which drains hold leases for which workflows: one index probe for each pair, however many rows they hold.
create function tickless_v2.drains_at_work(p_now timestamptz) returns table (drain text, workflow text)
language plpgsql as $$
begin
  drain := '';
  workflow := '';
  loop
    select claimed_by, workflow_id into drain, workflow from tickless.executions
      where claim_token is not null and (due_at > p_now) is true
        and (claimed_by, workflow_id) > (drain collate "C", workflow collate "C")
      order by claimed_by, workflow_id limit 1;
    exit when not found;
    return next;
  end loop;
end $$;
