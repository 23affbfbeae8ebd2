import { bareLoop, type Destination, type Job, post } from "../job.js";

const encoder = new TextEncoder();

export default {
  async fetch(request: Request): Promise<Response> {
    const { url, secret, inFlight, jobs } = (await request.json()) as Destination & { inFlight: number; jobs: Job[] };
    const bytes = Uint8Array.from(atob(secret.replace("whsec_", "")), (character) => character.charCodeAt(0));
    const key = await crypto.subtle.importKey("raw", bytes, { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
    const sign = async (text: string): Promise<string> =>
      btoa(String.fromCharCode(...new Uint8Array(await crypto.subtle.sign("HMAC", key, encoder.encode(text)))));
    await bareLoop(jobs, inFlight, (job) => post(url, sign, job));
    return new Response("done");
  },
};
