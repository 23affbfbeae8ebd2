/** Node's own `fetch` hangs up after 300 s without an answer. This one waits until its caller's signal ends it. */
export const patientFetch: typeof fetch = async (url, init) => {
  // undici's own fetch is used, because Node's may be of a version that cannot drive this Agent.
  const { Agent, fetch } = await import("undici");
  const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0, pipelining: 0 });
  return (await fetch(String(url), { ...(init as object), dispatcher })) as unknown as Response;
};
