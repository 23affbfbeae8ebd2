-- Automatic retries are stored as max_retries = 3, which is what release 2 reads, with this column true. It is false
-- where a number was chosen. It is null where an earlier release wrote the number, whose 3 may have been its default.
alter table tickless.schedules add column automatic_retries boolean;

-- Release 2 does not know that column. Without this trigger, the number that it writes would be ignored.
create function tickless.end_automatic_retries() returns trigger language plpgsql as $$
begin
  new.automatic_retries := null;
  return new;
end $$;
create trigger end_automatic_retries before update of max_retries on tickless.schedules
  for each row when (new.automatic_retries and new.max_retries <> 3) execute function tickless.end_automatic_retries();

-- The policy that a workflow's schedules get unless they give their own.
alter table tickless.workflows add column defaults jsonb;

-- When an alert last said that a workflow keeps failing. It has no foreign key, whose lock on the workflow would come
-- out of order.
create table tickless.failure_alerts (
  workflow_id text collate "C" primary key,
  raised_at timestamptz not null
);
