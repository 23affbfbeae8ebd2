export interface WebhookRequest extends RequestInit {
  /** How long the consumer has to answer, from the moment the request starts. */
  timeoutMs?: number;
  /**
   * The request must be over by this time, or it could outlast its lease. So it may start no later than `timeoutMs`
   * before it. A sender object is told both, because `signal` cannot reach it.
   */
  deadline?: number;
  /** The sender calls this once the request has started, which can be seconds after it was handed over. */
  onStart?(): void;
  /** Whether a rate chose this request's start. If it then waited behind others, it would bunch with later ones. */
  isPaced?: boolean;
  /** How much of the answer's body is read. The default is the size of one result. */
  answerBytes?: number;
}

/** How an invocation reaches consumers. */
export interface Sender {
  /** How many webhooks the sender can have in flight. The number may fall while requests are under way. */
  width(): number;
  fetch(url: string, request: WebhookRequest): Promise<Response>;
}

/** Returns the sender for a host that can open a connection for each request in flight. */
export function directSender(width: number, send: Sender["fetch"]): Sender {
  return {
    width: () => width,
    fetch(url: string, request: WebhookRequest): Promise<Response> {
      request.onStart?.();
      return send(url, request);
    },
  };
}

/** The last moment at which a request can start and still have its whole timeout. */
export function latestStartOf({ deadline = Infinity, timeoutMs = 0 }: WebhookRequest): number {
  return deadline - timeoutMs;
}

/** The request is known not to have been sent. So it costs no attempt, and is made again. */
export class SenderError extends Error {
  override readonly name = "SenderError";
}
