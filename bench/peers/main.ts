// The process of one peer, under Node 22 or newer. It loads no other peer's code.
import { createHmac } from "node:crypto";
import { serveParent } from "../child.js";
import { type Job, post, postBatch } from "../job.js";
import type { AddJobs, PeerMethods, StartPeer } from "./protocol.js";

let add: AddJobs;

serveParent({
  async start({ peer, url, secret, ...options }): Promise<void> {
    const key = Buffer.from(secret.replace("whsec_", ""), "base64");
    const sign = (text: string): string => createHmac("sha256", key).update(text).digest("base64");
    const { start }: { start: StartPeer } = await import(`./${peer}.js`);
    add = await start(options, (...jobs) =>
      options.perRequest > 1 ? postBatch(url, sign, jobs) : post(url, sign, jobs[0] as Job),
    );
  },
  add: (jobs) => add(jobs),
} satisfies PeerMethods);
