/** What a connection string says about the way to reach its database. */

/** Neon's hosts, and those of Vercel Postgres, which Neon runs. */
const NEON_HOST = /\.neon\.tech$|^ep-.*\.(neon\.|postgres\.vercel-storage\.com$)/i;

export function isNeon(url: string): boolean {
  return NEON_HOST.test(new URL(url).hostname);
}

/** Either Postgres itself listens at such a host, or one of Neon's proxies for local use. */
export function isLoopback(host: string): boolean {
  return host === "127.0.0.1" || host === "localhost";
}

/** Neon's proxies for local use speak plain HTTP on the database's own port. */
export function localProxyEndpoint(host: string, port: string | number): string {
  return `http://${host}:${port || 5432}/sql`;
}
