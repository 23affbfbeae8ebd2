// The faults of `tickless start`: two processes share the database, and a supervisor replaces one that ends.
import type { Invocation } from "../../../src/testing/invocations.js";
import type { Cluster } from "../../support/cluster.js";
import { SECOND } from "../calendars.js";
import type { Stage } from "../stage.js";

export function disturbProcesses(stage: Stage) {
  const { world, plan, chance, strikes, note } = stage;
  const cluster = world.scheduler as Cluster;
  cluster.losesNotification = () => {
    const isLost = strikes("notification-lost");
    if (isLost) note("notification-lost");
    return isLost;
  };
  for (const { fault, from, until } of plan.spells) {
    if (fault !== "process-stopped") continue;
    for (let at = from; at < until; at += chance.between(1, 40) * SECOND) {
      world.clock.after(at - stage.now(), () => {
        note("process-stopped");
        void chance.pick(cluster.members).stop();
        replaceProcess(stage);
      });
    }
  }
}

/** A process dies with all that it is doing. Returns those invocations. */
export function killProcessOf(stage: Stage, invocation: Invocation) {
  const cluster = stage.world.scheduler as Cluster;
  const member = cluster.members.find(({ invocations }) => invocations.includes(invocation));
  // One that is stopping has left the cluster, and is let finish.
  if (!member) return [];
  const killed = member.kill();
  replaceProcess(stage);
  return killed;
}

/** With none left the replacement comes at once, since the promises say nothing of a time with no process. */
function replaceProcess({ world, chance }: Stage) {
  const cluster = world.scheduler as Cluster;
  if (cluster.members.length === 0) cluster.add();
  else cluster.addAfter(chance.between(100, 20 * SECOND));
}
