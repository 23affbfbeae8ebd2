/** Every error code of the API, with its HTTP status. Codes are stable. */
export const ERROR_STATUS = {
  invalid_json: 400,
  invalid_input: 400,
  unknown_field: 400,
  invalid_cron: 400,
  invalid_timezone: 400,
  invalid_time: 400,
  time_in_past: 400,
  invalid_destination: 400,
  unknown_workflow: 400,
  unknown_calendar: 400,
  unauthorized: 401,
  forbidden: 403,
  quota_exceeded: 403,
  not_found: 404,
  method_not_allowed: 405,
  wrong_state: 409,
  conflict: 409,
  ambiguous_key: 409,
  declared_schedule: 409,
  workflow_in_use: 409,
  calendar_in_use: 409,
  superseded: 409,
  stale_deployment: 409,
  precondition_failed: 412,
  too_large: 413,
  internal_error: 500,
  misconfigured: 500,
  database_unavailable: 503,
  schema_outdated: 503,
  too_early: 503,
  busy: 503,
} as const;

export type ErrorCode = keyof typeof ERROR_STATUS;

/** A refusal that is safe to show to the caller. REST, the dashboard and MCP each render it in their own form. */
export class TicklessError extends Error {
  override readonly name = "TicklessError";
  readonly code: ErrorCode;
  readonly status: (typeof ERROR_STATUS)[ErrorCode];
  /** The input field at fault, such as `cron` or `schedules[3].run_at`. */
  readonly field: string | undefined;
  /** The cause and the remedy, without the field's name. */
  readonly reason: string;

  constructor(code: ErrorCode, reason: string, field?: string, options?: ErrorOptions) {
    super(field ? `${field}: ${reason}` : reason, options);
    this.code = code;
    this.status = ERROR_STATUS[code];
    this.field = field;
    this.reason = reason;
  }

  /** The same error for an item inside a larger input. */
  within(path: string): TicklessError {
    return new TicklessError(this.code, this.reason, this.field ? `${path}.${this.field}` : path);
  }
}

/** Shows a caller's text inside a message: quoted, escaped and short. */
export function quote(text: string): string {
  const characters = Array.from(text.slice(0, 200));
  return JSON.stringify(characters.length > 60 ? `${characters.slice(0, 60).join("")}…` : text);
}
