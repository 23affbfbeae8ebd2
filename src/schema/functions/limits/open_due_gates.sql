-- The first step of a claim. What the gates let through is due again, and passes every limit anew when it is picked.
create function tickless_v2.open_due_gates(r tickless_v2.claim_request) returns void language plpgsql as $$
declare
  w tickless.workflows;
  g tickless.gates;
  v_running jsonb;
  v_workflow_id text;
  v_names text[];
begin
  for v_workflow_id, v_names in
    select workflow_id, array_agg(name) from (
      select workflow_id, name from tickless.gates where due_at <= tickless.at(r.now) order by due_at limit r.max_rows) due
    group by workflow_id
  loop
    select * into w from tickless.workflows where id = v_workflow_id collate "C" for no key update skip locked;
    continue when not found;
    v_running := tickless_v2.count_running(w);
    for g in
      select * from tickless.gates
      where workflow_id = w.id and name = any(v_names collate "C") and (due_at <= tickless.at(r.now)) is true
      for update skip locked
    loop
      perform tickless_v2.open_gate(r, w, g, v_running);
    end loop;
  end loop;
end $$;
