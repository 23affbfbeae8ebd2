export default {
  // Dates each build, so that an older one never undoes a newer one's schedules.
  env: { BUILT_AT: new Date().toISOString() },
  // `tickless dev --app` asks this route every two seconds.
  logging: { incomingRequests: { ignore: [/^\/api\/tickless$/] } },
};
