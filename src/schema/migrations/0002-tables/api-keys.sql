alter table tickless.api_keys add column quota jsonb;
