-- The index executions_due takes its place, for release 2's queries too.
drop index tickless.executions_to_sweep;
