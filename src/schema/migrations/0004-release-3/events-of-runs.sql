-- The execution that an event cancelled or retried.
alter table tickless.events add column execution_id text collate "C";
