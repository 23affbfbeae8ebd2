-- A list of {rate, per, per_secs, by} and {concurrency, by}, or null if there are none.
alter table tickless.workflows add column limits jsonb;

alter table tickless.workflows
  drop constraint workflows_body_check,
  add constraint workflows_body_check check (body in ('envelope', 'params', 'text')) not valid;
