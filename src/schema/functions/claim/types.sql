-- The members are those of ClaimRequest in store/executions/claim.ts.
create type tickless_v2.claim_request as (
  now float8, token text, drain_id text, max_rows integer, max_bytes integer, turn integer, is_early boolean,
  travel_ms float8, passed_over text[], max_drains integer, max_in_flight integer, count_up_to integer
);

-- A due execution that the claim has locked, with what it takes to decide on it.
create type tickless_v2.candidate as (
  id text collate "C", schedule_id bigint, workflow_id text collate "C", claimed_for text, timeout_secs integer,
  overlap text, has_limits boolean, has_ceiling boolean, url text, bytes integer, calendar_id text, gate text,
  send_at float8
);
