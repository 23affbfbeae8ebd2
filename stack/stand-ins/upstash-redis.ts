import { z } from "zod";
import type { RedisBackend, RedisCommand, RedisReply } from "./redis-backends.js";
import {
  hasBearerToken,
  JSON_HEADERS,
  parseJson,
  type ResponseClass,
  type ServiceRequest,
  type StandIn,
} from "./stand-in.js";

const MAX_REQUEST_BYTES = 10 * 1024 * 1024;

const commandsSchema = z.array(z.tuple([z.string()], z.union([z.string(), z.number(), z.boolean()]))).min(1);

interface RedisOptions {
  backend: RedisBackend;
  token: string;
  Answer?: ResponseClass;
}

/** Upstash's REST interface to Redis, as @upstash/redis calls it. */
export function createRedisStandIn({ backend, token, Answer = Response }: RedisOptions): StandIn<ServiceRequest> {
  return {
    async fetch(request: ServiceRequest): Promise<Response> {
      if (!hasBearerToken(request, token)) return refuse(401, "WRONGPASS invalid or missing auth token");
      const { pathname } = new URL(request.url);
      if (request.method !== "POST" || !["/", "/pipeline", "/multi-exec"].includes(pathname)) {
        return refuse(404, "ERR commands go to POST /, /pipeline or /multi-exec");
      }
      const text = await request.text();
      if (Buffer.byteLength(text) > MAX_REQUEST_BYTES) return refuse(400, "ERR max request size exceeded");
      const single = pathname === "/";
      const { data } = commandsSchema.safeParse(single ? [parseJson(text)] : parseJson(text));
      if (!data) return refuse(400, "ERR failed to parse command");
      const commands = data.map(([name, ...args]): RedisCommand => [name.toLowerCase(), ...args.map(String)]);

      let replies: RedisReply[];
      try {
        replies = await backend.execute(commands, pathname === "/multi-exec");
      } catch (error) {
        const { name, message } = error as Error;
        return refuse(name === "ReplyError" ? 400 : 503, message);
      }
      if (request.headers.get("upstash-encoding") === "base64") replies = replies.map(encodeReply);
      const body = single ? (replies[0] as RedisReply) : replies;
      return new Answer(JSON.stringify(body), { status: "error" in body ? 400 : 200, headers: JSON_HEADERS });
    },
  };
}

function encodeReply(reply: RedisReply): RedisReply {
  return "error" in reply || reply.result === "OK" ? reply : { result: encodeStrings(reply.result) };
}

function encodeStrings(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(encodeStrings);
  return typeof value === "string" ? Buffer.from(value).toString("base64") : value;
}

function refuse(status: number, error: string): Response {
  return Response.json({ error }, { status });
}
