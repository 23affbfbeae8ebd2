export interface WebhookRequest extends RequestInit {
  /** When the request times out. The relay needs this, because `signal` cannot reach another invocation. */
  deadline?: number;
  /** Whether a rate chose this request's start. If it then waited behind others, it would bunch with later ones. */
  isPaced?: boolean;
}

/** How an invocation reaches consumers. */
export interface Sender {
  /** How many webhooks the sender can have in flight. The number may fall while requests are under way. */
  width(): number;
  fetch(url: string, request: WebhookRequest): Promise<Response>;
}

/** The sender itself failed, so the request costs no attempt and is made again. */
export class SenderError extends Error {
  override readonly name = "SenderError";
}
