create index concurrently workflows_by_origin on tickless.workflows (tickless.origin_of(url));
