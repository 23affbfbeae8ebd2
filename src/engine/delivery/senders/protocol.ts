/**
 * A Worker may wait for the headers of only six requests at once. To have more in flight it posts groups of up to six
 * to sender objects, which are Durable Objects that store nothing. An object answers at once, makes the requests on six
 * connections of its own, and streams back their answers and errors, as one line of JSON for each event.
 *
 * Only the Worker's binding reaches an object, so calls are not signed. During a deploy the two sides can be of
 * different releases, so a change to these shapes needs a new path, unless it adds a member that may be ignored.
 */
export const SEND_PATH = "/send";

export interface GroupRequest {
  url: string;
  method: string;
  headers: Record<string, string>;
  body?: string;
  /**
   * When the drain gives up on the request. The object must have ended it by then too, or it could overlap its own
   * retry or exceed a concurrency limit.
   */
  deadline: number;
  /** How long the consumer has from the start. */
  timeoutMs: number;
  answerBytes?: number;
}

/**
 * `index` is the request's position in its group. An answer whose body is slow comes in two events. `isCut` means
 * that the body was too slow, broken or too large, so that the events hold only its start.
 */
export type GroupEvent = { index: number } & (
  | { error: string; isUnsent?: true; isTimeout?: boolean }
  | { status: number; headers: [string, string][]; base64: string; isLast: boolean; isCut?: boolean }
);
