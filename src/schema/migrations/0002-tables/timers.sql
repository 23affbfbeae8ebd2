alter table tickless.schedules
  add column tags text[] not null default '{}',
  -- Of the request that gave a one-off its time. It outlives the execution, which a pause deletes.
  add column traceparent text;

alter table tickless.executions
  -- What a run sends if its schedule has moved on to another run since it began. Null means the schedule's content.
  add column content text,
  add column traceparent text;
