create type tickless_v2.outcome as (
  id text collate "C", schedule_id bigint, workflow_id text, attempt integer, claim_token text, from_status text,
  status text, at float8, due_at float8, parked text, unstarted boolean, publish_status text, report jsonb,
  result text, error text, run_url text, missed_count integer, missed_until float8
);
