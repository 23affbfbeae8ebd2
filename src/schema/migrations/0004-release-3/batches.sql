-- How a workflow's executions share webhooks, as {size, mix_tenants}. Release 2 ignores it, and sends each by itself.
alter table tickless.workflows add column batch jsonb;
