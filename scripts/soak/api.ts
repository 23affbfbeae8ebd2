import { setTimeout as sleep } from "node:timers/promises";
import type { Deployment } from "../rig/deployment.js";
import type { Books } from "./books.js";

const PATIENCE_MS = 120_000;
const AGAIN_AFTER_MS = 300;

/** The API of a deployment that may be down at any moment. */
export class Api {
  answered = 0;
  unanswered = 0;

  constructor(
    private readonly deployment: Deployment,
    private readonly books: Books,
  ) {}

  /** Gives undefined if it is unknown whether the call took effect. Throws if it is refused. */
  async attempt<Answer>(method: string, path: string, body?: unknown): Promise<Answer | undefined> {
    const reply = await fetch(this.deployment.request(method, path, body))
      .then(async (response) => ({ status: response.status, text: await response.text() }))
      .catch(() => undefined);
    if (reply && reply.status < 300) {
      this.answered++;
      return JSON.parse(reply.text);
    }
    const summary = `${method} ${path} answered ${reply?.status}: ${reply?.text}`;
    if (reply && reply.status < 500) throw new Error(summary);
    if (reply && reply.status !== 503) this.books.violations.push(summary);
    this.unanswered++;
    await sleep(AGAIN_AFTER_MS);
    return undefined;
  }

  /** Repeats a call that is safe to repeat until it is answered. */
  async insist<Answer>(method: string, path: string, body?: unknown): Promise<Answer> {
    for (const giveUpAt = Date.now() + PATIENCE_MS; Date.now() < giveUpAt; ) {
      const answer = await this.attempt<Answer>(method, path, body);
      if (answer) return answer;
    }
    throw new Error(`${method} ${path} got no answer in ${PATIENCE_MS / 1000} s.`);
  }
}
