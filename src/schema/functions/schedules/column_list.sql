-- Settings come as JSON, keyed by column. Statements take their columns from it, so no function lists them.
create function tickless_v2.column_list(p_settings jsonb) returns text language plpgsql immutable as $$
begin
  return (select string_agg(quote_ident(name), ', ') from jsonb_object_keys(p_settings) name);
end $$;
