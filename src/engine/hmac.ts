export type Sign = (text: string) => Promise<Uint8Array>;

/** Prepares HMAC-SHA256 under a key. */
export type Hmac = (key: Uint8Array) => Promise<Sign>;

const encoder = new TextEncoder();

export const webCryptoHmac: Hmac = async (bytes) => {
  const algorithm = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", bytes as BufferSource, algorithm, false, ["sign"]);
  return async (text) => new Uint8Array(await crypto.subtle.sign("HMAC", key, encoder.encode(text)));
};
