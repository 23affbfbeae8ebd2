create table tickless.idempotency_keys (
  api_key_id text collate "C" not null,
  key_hash text collate "C" not null,
  request_hash text not null,
  -- The ids that the first request made or changed, from which a repeat is answered.
  receipt jsonb not null,
  expires_at timestamptz not null,
  primary key (api_key_id, key_hash)
);

create index idempotency_keys_by_expiry on tickless.idempotency_keys (expires_at);
