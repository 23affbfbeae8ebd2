import { onTestFinished, vi } from "vitest";
import type { StandIn } from "../../stack/stand-ins/stand-in.js";

/** Sends all that an SDK fetches during this test to the stand-in. */
export function routeFetchTo(standIn: StandIn) {
  vi.stubGlobal("fetch", (input: RequestInfo, init?: RequestInit) => standIn.fetch(new Request(input, init)));
  onTestFinished(() => void vi.unstubAllGlobals());
}
