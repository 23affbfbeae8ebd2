-- Who changed what. It has no foreign key, so that it can say who deleted a schedule or a workflow.
create table tickless.events (
  id bigint generated always as identity primary key,
  at timestamptz not null,
  action text not null,
  -- Null for a change to the workflow itself.
  schedule_id bigint,
  workflow_id text collate "C" not null,
  tenant_id text collate "C",
  workspace_id text collate "C",
  user_id text collate "C",
  key_id text,
  key_name text,
  door text,
  fields text[] not null,
  reason text
);

create index events_by_age on tickless.events (at);
create index events_by_schedule on tickless.events (schedule_id, id) where schedule_id is not null;
create index events_by_workflow on tickless.events (workflow_id, id) where schedule_id is null;
create index events_by_tenant on tickless.events (tenant_id, id) where tenant_id is not null;
create index events_by_workspace on tickless.events (workspace_id, id) where workspace_id is not null;
create index events_by_user on tickless.events (user_id, id) where user_id is not null;
