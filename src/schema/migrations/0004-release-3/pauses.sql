alter table tickless.executions
  -- Set while its schedule's pause holds it, to when it would have been due. It stays set if it ends during the pause.
  add column held_due_at timestamptz,
  -- True for a run of a one-off that has been given another time since. It has no default, because Postgres refuses to add
  -- a column with one while a function of release 2 has this table's row type in its SQL body.
  add column is_outdated boolean,
  drop constraint executions_parked_check,
  add constraint executions_parked_check
    check (parked in ('held', 'capacity', 'overlap', 'rate', 'scope', 'paused')) not valid;

alter table tickless.schedules
  -- False for a bulk pause, and for any pause that an earlier release stored.
  add column has_own_pause boolean not null default false,
  -- The occurrence that was next when it was last paused. It is null if its timing has been edited since.
  add column planned_at_pause timestamptz;

-- Release 2 knows nothing of held executions. Without this trigger, its resume would leave them parked for ever, and its
-- move of a paused schedule to another workflow would send them. After a write of a later release, it finds nothing to do.
create function tickless.follow_pause() returns trigger language plpgsql as $$
begin
  if new.state = 'paused' then
    update tickless.executions set parked = 'paused', due_at = null
    where schedule_id = new.id and finished_at is null and (status = 'pending' and stopped and parked is null) is true;
    return null;
  end if;
  -- Release 2 completes a paused one-off whose run succeeds, and no resume can follow that.
  update tickless.executions set status = 'cancelled', parked = null, finished_at = new.finished_at,
    error = 'The schedule was paused.'
  where schedule_id = new.id and finished_at is null and (parked = 'paused' and new.state = 'completed') is true;
  update tickless.executions set parked = null, due_at = held_due_at, held_due_at = null
  where schedule_id = new.id and finished_at is null and (parked = 'paused' and new.state = 'active') is true;
  update tickless.schedules set has_own_pause = false where id = new.id and has_own_pause;
  return null;
end $$;

create trigger follow_pause after update of state, workflow_id on tickless.schedules for each row
  when (old.state = 'paused' and (new.state <> 'paused' or new.workflow_id <> old.workflow_id))
  execute function tickless.follow_pause();
