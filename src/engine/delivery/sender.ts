export interface WebhookRequest extends RequestInit {
  /** For a sender that cannot pass `signal` on. */
  deadline?: number;
  /** A rate has timed it, so it must not wait behind others. */
  isPaced?: boolean;
}

/** How an invocation reaches consumers. */
export interface Sender {
  /** How many webhooks it can have in flight. That may fall while they are. */
  width(): number;
  fetch(url: string, request: WebhookRequest): Promise<Response>;
}

/** The sender itself failed, so the request costs no attempt and is made again. */
export class SenderError extends Error {
  override readonly name = "SenderError";
}
