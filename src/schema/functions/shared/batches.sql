-- These functions are the claim's part in batches. The drain forms the batches (engine/drain/jobs.ts). The claim brings
-- enough executions to fill them, and counts each batch as one request against its destination's room.
--
-- Only first attempts are treated so. A retry may have to travel alone, so each counts as a request of its own.

-- Returns a workflow's batch, or null if its executions are sent singly. Release 2 does not know batches, and may have
-- given the workflow a body that cannot carry one.
create function FUNCTION_SET.batch_of(p_batch jsonb, p_body text, p_method text) returns jsonb language sql immutable
  return case when p_body = 'envelope' and p_method <> 'GET' then p_batch end;

-- Adds due executions to the candidates until the last batch of each workflow and tenant is full, but no more than make
-- p_max_rows in all. Otherwise a pick that is shared among a hundred tenants would give each of them a batch of two.
--
-- To keep the claim brief, it stops once it has added three times max_rows. The batches that are still unfilled are then
-- left out. They stay due, and `turn` is set back so that the next claim begins with them (P10).
create function FUNCTION_SET.fill_batches(
  r FUNCTION_SET.claim_request, p_max_rows integer, inout candidates FUNCTION_SET.candidate[], inout turn integer
) language plpgsql as $$
declare
  v_picked text[] := array(select id from unnest(candidates));
  -- The pick has taken all that has a higher priority, and nothing lower may get ahead of the rest at a limit.
  v_priority integer := (select min(priority) from tickless.executions where id = any(v_picked));
  v_bytes bigint := (select sum(bytes) from unnest(candidates));
  v_added text[] := '{}';
  v_left_out text[] := '{}';
  v_rows_left integer;
  v_last_tenant text;
  unfilled record;
begin
  for unfilled in
    select c.workflow_id, c.batch_tenant, c.batch_size - count(*)::integer % c.batch_size as missing,
      (array_agg(c.id order by ordinality desc))[:count(*) % c.batch_size] as ids,
      (array_agg(e.tenant_id order by ordinality))[1] as first_tenant, max(e.due_at) as due_at
    from unnest(candidates) with ordinality c join tickless.executions e on e.id = c.id
    where c.batch_size is not null and c.claimed_for = 'deliver'
    group by c.workflow_id, c.batch_tenant, c.batch_size having count(*) % c.batch_size > 0 order by min(ordinality)
  loop
    v_rows_left := greatest(p_max_rows - cardinality(v_picked) - cardinality(v_added), 0);
    if cardinality(v_added) >= 3 * r.max_rows or (v_added <> '{}' and v_rows_left = 0) then
      v_left_out := v_left_out || unfilled.ids;
      continue;
    end if;
    v_added := v_added || FUNCTION_SET.pick_for_batch(unfilled.workflow_id, unfilled.batch_tenant, unfilled.due_at,
      tickless.at(r.now), v_priority, v_picked, least(unfilled.missing, v_rows_left));
    v_last_tenant := unfilled.first_tenant;
  end loop;

  if v_left_out <> '{}' then
    turn := tickless.turn_of(v_last_tenant);
    candidates := array(select c from unnest(candidates) c where c.id <> all(v_left_out));
  end if;
  candidates := candidates || array(
    select c from (
      select c, sum(c.bytes) over (rows unbounded preceding) - c.bytes as bytes_before
      from unnest(FUNCTION_SET.examine_executions(r, FUNCTION_SET.without_unread_entries(v_added))) c
      where c.batch_size is not null and c.claimed_for = 'deliver') added
    where v_bytes + bytes_before < r.max_bytes);
end $$;

-- Locks up to p_limit further first attempts of a workflow that fell due together with its candidates, at p_due_at.
-- With no p_tenant they are those without a tenant, or all if the workflow mixes tenants. No index has both workflow and
-- tenant. Each branch uses the one in which it passes only its own tenant's or its own workflow's other executions.
create function FUNCTION_SET.pick_for_batch(
  p_workflow_id text, p_tenant text, p_due_at timestamptz, p_now timestamptz, p_priority integer, p_taken text[],
  p_limit integer
) returns text[] language plpgsql as $$
declare
  v_mixes_tenants boolean;
begin
  if p_tenant is not null then
    return array(
      select id from tickless.executions
      where due_at is not null and tickless.due_second(due_at) = tickless.due_second(p_due_at)
        and priority = p_priority and tickless.turn_of(tenant_id) = tickless.turn_of(p_tenant)
        and (workflow_id = p_workflow_id and tenant_id = p_tenant and due_at <= p_now
          and status = 'pending' and attempt = earlier_attempts + snoozes and id <> all(p_taken)) is true
      limit p_limit for update skip locked);
  end if;
  select (batch -> 'mix_tenants')::boolean into v_mixes_tenants from tickless.workflows
    where id = p_workflow_id collate "C";
  -- A plain equality on workflow_id could be planned with the index of the workflow's whole history.
  return array(
    select id from tickless.executions
    where (due_at, workflow_id) >= (p_due_at, p_workflow_id collate "C")
      and (due_at, workflow_id) <= (p_due_at, p_workflow_id collate "C") and due_at is not null and finished_at is null
      and ((v_mixes_tenants or tenant_id is null) and priority = p_priority
        and status = 'pending' and attempt = earlier_attempts + snoozes and id <> all(p_taken)) is true
    order by due_at, workflow_id limit p_limit for update skip locked);
end $$;

-- Marks as passengers all the candidates of each batch but its first. A passenger takes no room, and its lease names no
-- drain, so that find_room does not count it either.
create function FUNCTION_SET.mark_passengers(inout candidates FUNCTION_SET.candidate[]) language plpgsql as $$
declare
  v_marks boolean[] := array(
    select claimed_for = 'deliver' and (row_number() over (
      partition by workflow_id, batch_tenant, batch_size, claimed_for order by ordinality) - 1) % batch_size > 0
    from unnest(candidates) with ordinality order by ordinality);
  v_marked FUNCTION_SET.candidate[] := '{}';
  c FUNCTION_SET.candidate;
begin
  foreach c in array candidates loop
    c.is_passenger := v_marks[cardinality(v_marked) + 1];
    v_marked := v_marked || c;
  end loop;
  candidates := v_marked;
end $$;
