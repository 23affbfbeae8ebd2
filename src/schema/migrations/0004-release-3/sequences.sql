-- Null until the execution has stored a step, and then the size of its steps as a webhook lists them.
alter table tickless.executions add column step_bytes integer;

-- functions/shared/sequences.sql says what each status means.
create table tickless.steps (
  execution_id text collate "C" not null references tickless.executions on delete cascade,
  name text collate "C" not null,
  count integer not null,
  position integer not null,
  kind text not null check (kind in ('run', 'sleep', 'wait')),
  status text not null check (status in ('waiting', 'retrying', 'done', 'timed_out', 'failed')),
  -- The latest attempt that has asked for the step.
  attempt integer not null,
  signals text[],
  started_at timestamptz not null,
  until timestamptz,
  finished_at timestamptz,
  -- JSON, kept as text because jsonb refuses some strings and reorders keys.
  result text,
  error text,
  -- How many failed steps the code had been told of when it asked for this one, if its consumer says.
  failures_before integer,
  primary key (execution_id, name, count),
  check ((finished_at is null) = (status in ('waiting', 'retrying'))),
  check ((until is null) = (kind = 'run'))
);

-- The signals that no wait has taken yet. One that is sent to a one-off before its first step has no execution, because
-- a move or a pause of the one-off would replace that execution.
create table tickless.signals (
  id bigint generated always as identity primary key,
  schedule_id bigint not null references tickless.schedules on delete cascade,
  execution_id text collate "C" references tickless.executions on delete cascade,
  name text collate "C" not null,
  data text not null,
  sent_at timestamptz not null
);
create index signals_by_schedule on tickless.signals (schedule_id);
create index signals_by_execution on tickless.signals (execution_id, id) where execution_id is not null;
