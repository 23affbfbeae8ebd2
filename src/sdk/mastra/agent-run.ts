import type { Outcome } from "../outcome.js";
import type { Fire } from "./fires.js";
import { viewOf } from "./intercept.js";
import type { AgentCall, AgentOutput, MastraAgent, ScheduleStore, Trigger, WholeMastra } from "./types.js";
import { unsupported } from "./versions.js";

type Listener = (event: object, ack: () => void, nack: () => void) => void;

interface AgentWorker {
  init(dependencies: object): Promise<void>;
  start(): Promise<void>;
}

/** Mastra does not export the class. It makes an instance once its scheduler has started. */
export function agentWorkerClassOf(mastra: WholeMastra): new () => AgentWorker {
  const running = mastra.getWorker("agent-schedule");
  if (running) return running.constructor as new () => AgentWorker;
  throw unsupported("worker for agents' schedules. Remove scheduler: { enabled: false } if it is set");
}

/**
 * Mastra's own worker does the work, with its hooks and its line in the history. Each fire gets a worker of its own,
 * on a channel of its own, so that it runs in this request and its end can be awaited.
 */
export async function runAgent(mastra: WholeMastra, schedules: ScheduleStore, fire: Fire): Promise<Outcome> {
  let trigger: Trigger | undefined;
  let output: AgentOutput | undefined;
  let listener: Listener | undefined;
  const history = viewOf(schedules, {
    recordTrigger(recorded) {
      trigger = recorded;
      return schedules.recordTrigger(recorded);
    },
  });
  const worker = new (agentWorkerClassOf(mastra))();
  await worker.init({
    mastra: withAgents(mastra, (agent) => awaitedAgent(agent, fire.runId, (ended) => (output = ended))),
    storage: { getStore: async () => history },
    pubsub: { supportedModes: ["push"], subscribe: (_topic: string, given: Listener) => (listener = given) },
    logger: mastra.getLogger(),
  });
  await worker.start();

  const { runId, scheduleId, at: scheduledFireAt, kind: triggerKind, oneOff, target } = fire;
  const data = { scheduleId, claimId: runId, scheduledFireAt, triggerKind, oneOff, target };
  await new Promise<void>((end) => (listener as Listener)({ type: "agent-schedule.fire", runId, data }, end, end));
  if (!trigger) throw new Error("Mastra could not run the agent. The app's log has the cause.");
  return outcomeOfTrigger(trigger, output?.text);
}

/** A failed agent may have called tools already, so it is not tried again. */
export function outcomeOfTrigger({ outcome, error }: Trigger, text?: string): Outcome {
  if (outcome === "failed") return { status: "failed", error, retry: false, httpStatus: 500 };
  return { status: outcome === "aborted" ? "cancelled" : "success", result: { outcome, text } };
}

function withAgents(mastra: WholeMastra, adapt: (agent: MastraAgent) => MastraAgent): WholeMastra {
  return viewOf(mastra, {
    getAgentById: (id) => adapt(mastra.getAgentById(id)),
    getEditor() {
      const editor = mastra.getEditor();
      if (!editor) return undefined;
      const getById = (id: string): Promise<MastraAgent | null> =>
        editor.agent.getById(id).then((agent) => agent && adapt(agent));
      return viewOf(editor, { agent: viewOf(editor.agent, { getById }) });
    },
  });
}

/** The agent, with the schedule's call made under the fire's id. A hook's own calls to it pass as they are. */
function awaitedAgent(agent: MastraAgent, runId: string, onEnd: (output: AgentOutput) => void): MastraAgent {
  const isScheduled = (call?: AgentCall): boolean => call?.providerOptions?.mastra?.schedule !== undefined;
  return viewOf(agent, {
    async generate(prompt, options) {
      if (!isScheduled(options)) return agent.generate(prompt, options);
      const output = await agent.generate(prompt, { ...options, runId });
      onEnd(output);
      return output;
    },
    sendSignal(signal, target) {
      if (!isScheduled(signal)) return agent.sendSignal(signal, target);
      const ifIdle = { ...target.ifIdle, streamOptions: { ...target.ifIdle?.streamOptions, runId } };
      // Under one id, a restart does not put the message into the thread twice.
      const sent = agent.sendSignal({ ...signal, id: runId }, { ...target, ifIdle });
      // Mastra would record a success before the model is called, and the host would freeze the run.
      const accepted = sent.accepted.then(async (acceptance) => {
        const output = await acceptance.output?.getFullOutput();
        if (output?.error) throw output.error;
        if (output) onEnd(output);
        return acceptance;
      });
      return { ...sent, accepted };
    },
  });
}
