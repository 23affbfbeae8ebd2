import { Client, Receiver } from "@upstash/qstash";
import type { OutsideCall } from "../../../store/database.js";
import type { Settings, UpstashSettings } from "../../settings.js";
import { WAKE_PATH } from "../paths.js";
import { requestsThrough } from "./upstash-requests.js";

/** QStash documents no limit on the size of a batch, so this is a cautious one. */
export const MAX_WAKES_PER_CALL = 100;
const CLOCK_TOLERANCE_SECS = 60;

/** The body of a wake. It names a second and never a schedule, so a pause or an edit need not withdraw any message. */
export interface Wake {
  v: 1;
  slot: number;
  /** Present on a wake that was called to share a backlog. */
  helper?: string;
  /** Present on a wake that only records its own arrival, for `tickless doctor`. */
  probe?: string;
}

export function wakeId(wake: Wake): string {
  const suffix = wake.helper ?? wake.probe;
  return suffix ? `${wake.slot}-${suffix}` : String(wake.slot);
}

/** Every call to QStash goes through this class. */
export class HotWheel {
  constructor(
    private readonly settings: Settings & UpstashSettings,
    /** Deduplication ids are shared by a whole QStash account, so each deployment marks its own. */
    private readonly deploymentMark: () => Promise<string>,
    private readonly call: OutsideCall,
    private readonly serviceFetch?: typeof fetch,
  ) {}

  /** Returns the wakes that QStash accepted: the items of a batch can fail singly. */
  async publish(wakes: Wake[], now: number): Promise<Wake[]> {
    const { bypassHeaders, qstash, url, wakeLeadSecs } = this.settings;
    const mark = await this.deploymentMark();
    const client = new Client({
      baseUrl: qstash.url,
      token: qstash.token,
      retry: false,
      devMode: false,
      enableTelemetry: false,
    });
    const replies = await this.call((signal) => {
      // The SDK takes no signal, and a call that hangs would keep one of a Worker's six connections.
      client.http.request = requestsThrough((address, init) => this.send(address, { ...init, signal }), qstash);
      return client.batchJSON(
        wakes.map((wake) => ({
          url: url + WAKE_PATH,
          body: wake,
          headers: bypassHeaders,
          redact: Object.keys(bypassHeaders).length > 0 ? { header: Object.keys(bypassHeaders) } : undefined,
          // A time that has passed is left out, because QStash does not document what it does with one.
          notBefore: (wake.slot - wakeLeadSecs) * 1000 > now && !wake.helper ? wake.slot - wakeLeadSecs : undefined,
          retries: wake.probe ? 0 : undefined,
          deduplicationId: `tickless-${mark}-${wakeId(wake)}`,
        })),
      );
    });
    return wakes.filter((_, index) => replies[index]?.messageId);
  }

  /** The signing keys that a region holds for our token, or null if it does not know the token. */
  keys(regionUrl: string): Promise<{ current: string; next: string } | null> {
    return this.read(`${regionUrl}/v2/keys`);
  }

  /** How many messages QStash delivers at once for the account. */
  async parallelism(): Promise<number | null> {
    const limits = await this.read<{ parallelismMax?: number }>(`${this.settings.qstash.url}/v2/globalParallelism`);
    return limits?.parallelismMax || null;
  }

  private send(address: RequestInfo | URL, init: RequestInit): Promise<Response> {
    return (this.serviceFetch ?? fetch)(address, init);
  }

  private read<T>(address: string): Promise<T | null> {
    const headers = { authorization: `Bearer ${this.settings.qstash.token}` };
    return this.call(async (signal) => {
      const response = await this.send(address, { headers, signal, redirect: "manual" });
      if (response.ok) return response.json();
      await response.body?.cancel();
      if ([401, 403, 404].includes(response.status)) return null;
      throw new Error(`status ${response.status}`);
    });
  }

  /** Whether QStash signed this body for this path of our public address. */
  isSigned(path: string, signature: string, body: string): Promise<boolean> {
    const { currentSigningKey, nextSigningKey } = this.settings.qstash;
    return new Receiver({ currentSigningKey, nextSigningKey, devMode: false })
      .verify({ signature, body, url: this.settings.url + path, clockTolerance: CLOCK_TOLERANCE_SECS })
      .catch(() => false);
  }
}
