import { base64url, CompactEncrypt, compactDecrypt, decodeProtectedHeader } from "jose";
import { TicklessError } from "../contract/errors.js";
import { type Hmac, type Sign, webCryptoHmac } from "./hmac.js";

export type Purpose = "callback" | "api-key" | "session";

const TAG_BYTES = 16;
const encoder = new TextEncoder();

export function randomBytes(count: number): Uint8Array {
  return crypto.getRandomValues(new Uint8Array(count));
}

export function hex(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export async function sha256(text: string): Promise<string> {
  return hex(new Uint8Array(await crypto.subtle.digest("SHA-256", encoder.encode(text))));
}

/** Compares in a time that does not depend on where the texts differ. */
export function isSameSecret(given: string, expected: string): boolean {
  let difference = given.length ^ expected.length;
  for (let index = 0; index < expected.length; index++) {
    difference |= (given.charCodeAt(index) || 0) ^ expected.charCodeAt(index);
  }
  return difference === 0;
}

async function derive(secret: string, purpose: Purpose | "seal" | "key-id"): Promise<Uint8Array> {
  const sign = await webCryptoHmac(encoder.encode(secret));
  return sign(`tickless/v1/${purpose}`);
}

/** One key per purpose, derived from the master secret. Earlier secrets still verify and open, but never sign. */
export class Keyring {
  private readonly signers = new Map<string, Sign>();

  constructor(
    private readonly secret: string,
    private readonly previousSecrets: string[] = [],
    readonly hmac: Hmac = webCryptoHmac,
  ) {}

  tag(purpose: Purpose, text: string): Promise<string> {
    return this.tagWith(this.secret, purpose, text);
  }

  async verify(purpose: Purpose, text: string, tag: string): Promise<boolean> {
    for (const secret of [this.secret, ...this.previousSecrets]) {
      if (isSameSecret(tag, await this.tagWith(secret, purpose, text))) return true;
    }
    return false;
  }

  /** Every value sealed with the current secret starts with this. */
  async sealPrefix(): Promise<string> {
    return `${await keyIdOf(this.secret)}:`;
  }

  /** Encrypts a value, bound to its owner so that it cannot be copied to another row. */
  async seal(owner: string, value: unknown): Promise<string> {
    const encrypted = await new CompactEncrypt(encoder.encode(JSON.stringify(value)))
      .setProtectedHeader({ alg: "dir", enc: "A256GCM", owner })
      .encrypt(await derive(this.secret, "seal"));
    return (await this.sealPrefix()) + encrypted;
  }

  async open<T>(owner: string, sealed: string): Promise<T> {
    const [keyId, encrypted = ""] = sealed.split(":");
    for (const secret of [this.secret, ...this.previousSecrets]) {
      if (keyId !== (await keyIdOf(secret)) || decodeProtectedHeader(encrypted).owner !== owner) continue;
      const { plaintext } = await compactDecrypt(encrypted, await derive(secret, "seal"));
      return JSON.parse(new TextDecoder().decode(plaintext)) as T;
    }
    throw new TicklessError(
      "misconfigured",
      "The workflow's secret was encrypted under another TICKLESS_SECRET. Put that one in TICKLESS_SECRET_PREVIOUS, " +
        "or replace the workflow and give it a secret.",
    );
  }

  private async tagWith(secret: string, purpose: Purpose, text: string): Promise<string> {
    const name = `${purpose}/${secret}`;
    const sign = this.signers.get(name) ?? (await this.hmac(await derive(secret, purpose)));
    this.signers.set(name, sign);
    return base64url.encode((await sign(text)).subarray(0, TAG_BYTES));
  }
}

async function keyIdOf(secret: string): Promise<string> {
  return hex((await derive(secret, "key-id")).subarray(0, 4));
}
