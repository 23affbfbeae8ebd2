/** In this arrangement Redis holds the warm window, QStash delivers the wakes, and the cron trigger runs the tick. */
import { slotOf } from "../../../core/time.js";
import type { Invocation } from "../../invocation.js";
import { sha256 } from "../../keyring.js";
import type { UpstashSettings } from "../../settings.js";
import type { Arrangement, Outside } from "../arrangement.js";
import type { Wakeups } from "../wakeups.js";
import { Armer } from "./armer.js";
import { HotWheel } from "./hot-wheel.js";
import { monitorOf } from "./monitor.js";
import { tick } from "./tick.js";
import { readWake, wake } from "./wake.js";
import { WarmWindow } from "./warm-window.js";

const QSTASH_TIMEOUT_MS = 3000;

export function qstashArrangement(upstash: UpstashSettings): Arrangement {
  return { name: "qstash", open: (invocation, outside) => open(upstash, invocation, outside) };
}

function open(upstash: UpstashSettings, invocation: Invocation, { within, fetch }: Outside): Wakeups {
  const settings = { ...invocation.settings, ...upstash };
  const deploymentMark = async (): Promise<string> => (await sha256(settings.url)).slice(0, 12);
  const warmWindow = new WarmWindow(settings, within, fetch);
  const hotWheel = new HotWheel(settings, deploymentMark, within(QSTASH_TIMEOUT_MS), fetch);
  const armer = new Armer(invocation, warmWindow, hotWheel);
  return {
    beforeWrite: () => armer.touch(),
    async wakeAt(times: number[]): Promise<void> {
      await armer.arm(times);
    },
    async callHelpers(ids: string[]): Promise<void> {
      const slot = slotOf(invocation.clock.now());
      await armer.publish(ids.map((helper) => ({ v: 1, slot, helper })));
    },
    tick: () => tick(invocation, warmWindow, armer),
    monitor: monitorOf({ clock: invocation.clock, settings, warmWindow, hotWheel }),
    messages: {
      isSigned: (path, signature, body) => hotWheel.isSigned(path, signature, body),
      serve: (body) => wake(invocation, warmWindow, readWake(body)),
    },
  };
}
