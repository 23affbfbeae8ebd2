import type { Database } from "../../../store/database.js";
import { INBOX_NOTICE } from "../../../store/inbox.js";
import type { Invocation } from "../../invocation.js";
import { hex, randomBytes } from "../../keyring.js";
import { tolerate } from "../../log.js";

/** How the processes on one database reach each other. A message may be lost, and its sender may hear it too. */
export interface Channel {
  send(database: Database, text: string): Promise<void>;
  /** Returns what ends the listening. */
  listen(hear: (text: string) => void): () => Promise<void>;
}

/** Tells the other processes of the wakes that this one has added, so that they share the work without awaiting a sweep. */
export class Peers {
  /** When this process last heard a message of its own, which shows that listening works. */
  echoedAt: number | null = null;
  private readonly id = hex(randomBytes(6));

  constructor(private readonly channel: Channel) {}

  /** A message is the sender's id and the times, with a space between each. */
  async announce({ database, log }: Invocation, times: number[]): Promise<void> {
    await tolerate(log, "postgres", this.channel.send(database, [this.id, ...times].join(" ")));
  }

  /** `onInbox` is called when an app's transaction has committed entries to the inbox. */
  listen(now: () => number, onTimes: (times: number[]) => void, onInbox: () => void): () => Promise<void> {
    return this.channel.listen((text) => {
      const [sender, ...times] = text.split(" ");
      if (text === INBOX_NOTICE) onInbox();
      else if (sender === this.id) this.echoedAt = now();
      else onTimes(times.map(Number).filter(Number.isSafeInteger));
    });
  }
}
