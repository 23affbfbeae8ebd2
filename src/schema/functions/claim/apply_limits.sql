-- Takes the candidates through overlap and their workflow's limits, in order. One whose schedule or workflow another
-- writer has locked is left out, and stays due.
create function tickless_v2.apply_limits(r tickless_v2.claim_request, p_candidates tickless_v2.candidate[])
returns tickless_v2.candidate[] language plpgsql as $$
declare
  v_kept tickless_v2.candidate[] := '{}';
  v_started bigint[] := '{}';
  v_running jsonb := '{}';
  v_checked record;
  c tickless_v2.candidate;
begin
  if not exists (select from unnest(p_candidates) where has_limits or overlap <> 'allow') then
    return p_candidates;
  end if;
  foreach c in array p_candidates loop
    -- Before its second, a run that is about to end would still count against it.
    continue when r.is_early and (c.has_limits or c.overlap <> 'allow');
    if c.claimed_for = 'deliver' and c.overlap <> 'allow' then
      c.claimed_for := tickless_v2.check_overlap(c, c.schedule_id = any(v_started));
    end if;
    if c.claimed_for = 'deliver' and c.has_limits then
      v_checked := tickless_v2.check_workflow_limits(r, c, v_running -> c.workflow_id);
      c := v_checked.c;
      v_running := v_running || jsonb_strip_nulls(jsonb_build_object(c.workflow_id, v_checked.running));
    end if;
    continue when c.claimed_for is null;
    if c.claimed_for = 'deliver' then
      v_started := v_started || c.schedule_id;
    end if;
    v_kept := v_kept || c;
  end loop;
  return v_kept;
end $$;
