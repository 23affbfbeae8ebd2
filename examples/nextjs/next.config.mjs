// Dates each build, so that an older one never undoes a newer one's schedules.
export default { env: { BUILT_AT: new Date().toISOString() } };
