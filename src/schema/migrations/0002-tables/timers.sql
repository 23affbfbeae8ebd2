-- Null when there are none.
alter table tickless.schedules add column tags text[];

alter table tickless.executions
  -- What a run sends if its schedule has moved on to other content since it began. Null means the schedule's.
  add column content text,
  -- Of the request that asked for this run.
  add column traceparent text;
