create table tickless.calendars (
  id text collate "C" primary key,
  -- {weekdays, holidays, extra}. Dates count days since 1970-01-01.
  days jsonb not null,
  revision integer not null default 0,
  -- An edit has reached its schedules up to this id. Null once it has reached them all.
  replanned_to bigint,
  -- The first schedule that this pass found busy, and that another pass must come back to.
  revisit_from bigint,
  created_at timestamptz not null,
  updated_at timestamptz not null
);

alter table tickless.schedules
  -- Local dates and instants, as the API shows them.
  add column skips jsonb,
  add column snooze_execution_id text collate "C",
  add column paused_until timestamptz,
  add column pause_reason text;

-- Skipped because a caller or a calendar said so, which is no trouble to report.
alter table tickless.executions add column intended boolean not null default false;
