-- The locks are taken together and before any work, so that the migration gives way to a running release instead of
-- deadlocking it.
lock table tickless.workflows, tickless.schedules, tickless.executions, tickless.api_keys;
