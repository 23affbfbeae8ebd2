export interface LogEntry {
  level: "info" | "warn" | "error";
  event: string;
  [detail: string]: unknown;
}

/** Entries hold ids and counts, never a secret, a payload or a consumer's answer. */
export type Log = (entry: LogEntry) => void;

/** Describes an error and its causes in one line. */
export function describeError(error: unknown): string {
  if (!(error instanceof Error)) return "unknown error";
  // Upstash appends the whole command to its message, and a driver may quote a connection string. Both are cut out, or
  // secrets could reach the log.
  const message = error.message
    .replace(/, command was:.*/s, "")
    .replace(/\/\/[^\s/@]+@/g, "//")
    .slice(0, 300);
  return error.cause ? `${message} (${describeError(error.cause)})` : message;
}

/** Logs a call's failure instead of throwing it. It is for calls whose failure costs only time or repeated work. */
export async function tolerate<T>(log: Log, service: string, call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    log({ level: "warn", event: "service_failed", service, error: describeError(error) });
    return undefined;
  }
}
