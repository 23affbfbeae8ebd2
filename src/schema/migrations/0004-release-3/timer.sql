-- What the processes of `tickless start` share: whose turn it is to do the chores, and what /metrics reports.
create table tickless.timer_state (
  is_only_row boolean primary key default true check (is_only_row),
  next_chores_at timestamptz,
  metrics json
);
