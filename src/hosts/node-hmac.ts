import { createHmac } from "node:crypto";
import type { Hmac } from "../engine/hmac.js";

/** Node's Web Crypto passes each signature through its thread pool, at several times the cost. */
export const hmac: Hmac = async (key) => async (text) => createHmac("sha256", key).update(text).digest();
