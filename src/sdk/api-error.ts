import type { ErrorCode } from "../contract/errors.js";

/** The API's codes, and four for a call that got no answer from it. Newer servers may add more. */
export type ApiErrorCode =
  ErrorCode | "network_error" | "timeout" | "unexpected_response" | "preview_deployment" | (string & {});

interface Failure {
  status: number;
  code: ApiErrorCode;
  detail: string;
  field?: string;
  server_time?: string;
}

export class TicklessApiError extends Error {
  override readonly name = "TicklessApiError";
  /** The HTTP status, or 0 if no answer came. */
  readonly status: number;
  readonly code: ApiErrorCode;
  /** The field, the cause and the remedy. Also the error's message. */
  readonly detail: string;
  readonly field: string | undefined;
  readonly serverTime: string | undefined;

  constructor(failure: Failure, options?: ErrorOptions) {
    super(failure.detail, options);
    this.status = failure.status;
    this.code = failure.code;
    this.detail = failure.detail;
    this.field = failure.field;
    this.serverTime = failure.server_time;
  }
}
