import { BY_INDEX_ONLY } from "./function-settings.js";

/** Holds, caps and overlap. A blocked row is parked, and every writer that may free a place ends with `unpark`. */
export const limits: string[] = [
  // Null if nothing blocks the execution; otherwise whether the blocker was replayed.
  // The claim and unpark must agree on this, or a row would be parked and released for ever.
  `create function tickless.overlap_blocker(e tickless.executions, p_overlap text, p_held boolean) returns boolean
  language plpgsql as $$
  begin
    return (
      select other.replayed from tickless.executions other
      where other.schedule_id = e.schedule_id and other.finished_at is null and (other.id <> e.id and (
        other.status = 'running'
        or other.status = 'pending' and e.attempt = e.earlier_attempts and not (p_held and other.trigger <> 'manual')
          and (other.attempt > other.earlier_attempts
            or p_overlap = 'queue' and (other.scheduled_for, other.id) < (e.scheduled_for, e.id)))) is true
      order by other.scheduled_for limit 1);
  end $$`,

  `create function tickless.free_places(p_workflow_id text, p_max_concurrency integer) returns integer
  language plpgsql as $$
  begin
    return p_max_concurrency
      - (select count(*) from tickless.executions where workflow_id = p_workflow_id and status = 'running');
  end $$`,

  // The caller holds the locks of these workflows and schedules. Returns whether anything became due.
  `create function tickless.unpark(p_workflow_ids text[], p_schedule_ids bigint[]) returns boolean
  language plpgsql ${BY_INDEX_ONLY} as $$
  declare
    v_ids text[] := '{}';
    v_head tickless.executions;
    w record;
    s record;
  begin
    for w in select id, paused, max_concurrency from tickless.workflows where id = any(p_workflow_ids) loop
      if not w.paused then
        v_ids := v_ids || array(select id from tickless.executions where workflow_id = w.id and parked = 'held');
      end if;
      v_ids := v_ids || array(
        select id from tickless.executions where workflow_id = w.id and parked = 'capacity'
        order by priority desc, ready_at
        limit case when w.max_concurrency is not null
          then greatest(tickless.free_places(w.id, w.max_concurrency), 0) end);
    end loop;

    for s in
      select id, overlap, (select paused from tickless.workflows where id = workflow_id) as held
      from tickless.schedules
      where id = any(array(
        select schedule_id from tickless.executions where parked = 'overlap' and schedule_id = any(p_schedule_ids)))
    loop
      if s.overlap = 'allow' then
        v_ids := v_ids || array(select id from tickless.executions where parked = 'overlap' and schedule_id = s.id);
      else
        select * into v_head from tickless.executions where parked = 'overlap' and schedule_id = s.id
          order by attempt > earlier_attempts desc, scheduled_for, id limit 1;
        if tickless.overlap_blocker(v_head, s.overlap, coalesce(s.held, false)) is null then
          v_ids := v_ids || v_head.id;
        end if;
      end if;
    end loop;

    if v_ids = '{}' then
      return false;
    end if;
    -- P3: not the present, which is earlier if a host with a faster clock parked the row.
    update tickless.executions set parked = null, due_at = ready_at where id = any(v_ids);
    return true;
  end $$`,
];
