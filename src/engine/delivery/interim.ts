// A server may send an interim answer, such as 103 Early Hints, before its real one. Node passes over it. workerd takes it
// for the answer, and gives the rest of the connection as its body, so the real answer must be read out of that.

/** Bounds the lines that a consumer can make us hold: those of all heads together, and each one between chunks. */
const MAX_HEAD_BYTES = 64 * 1024;
const BODILESS_STATUSES = [204, 205, 304];
const LINE_FEED = 10;

/** The response itself, unless it is an interim one. It throws if no final answer follows. */
export function finalResponse(response: Response): Response | Promise<Response> {
  const isInterim = response.status < 200 && response.status !== 101;
  return isInterim && response.body ? readResponse(new Connection(response.body)) : response;
}

async function readResponse(connection: Connection): Promise<Response> {
  try {
    const { status, headers } = await readFinalHead(connection);
    if (BODILESS_STATUSES.includes(status)) {
      await connection.close();
      return new Response(null, { status, headers });
    }
    const chunks = bodyOf(connection, headers);
    const body = new ReadableStream<Uint8Array>({
      async pull(controller): Promise<void> {
        const { done, value } = await chunks.next();
        if (done) controller.close();
        else controller.enqueue(value);
      },
      cancel: () => connection.close(),
    });
    const isCompressed = headers.get("content-encoding") === "gzip";
    const decompression = isCompressed && (new DecompressionStream("gzip") as TransformStream<Uint8Array, Uint8Array>);
    return new Response(decompression ? body.pipeThrough(decompression) : body, { status, headers });
  } catch (error) {
    await connection.close();
    throw error;
  }
}

async function readFinalHead(connection: Connection): Promise<{ status: number; headers: Headers }> {
  let bytesLeft = MAX_HEAD_BYTES;
  async function nextLine(): Promise<string> {
    const line = await connection.line(bytesLeft);
    bytesLeft -= line.length + 1;
    return line;
  }
  for (;;) {
    const status = Number(/^HTTP\/1\.\d ([1-5]\d\d)\b/.exec(await nextLine())?.[1]);
    if (!status) throw new Error("what followed its interim answer is not HTTP");
    const headers = new Headers();
    for (let line = await nextLine(); line !== ""; line = await nextLine()) {
      const [, name, value = ""] = /^([\w-]+):(.*)$/.exec(line) ?? [];
      if (name) headers.append(name, value);
    }
    if (status >= 200) return { status, headers };
  }
}

/** The connection may stay open after the body, so waiting for its end would hold the run until its timeout. */
async function* bodyOf(connection: Connection, headers: Headers): AsyncGenerator<Uint8Array> {
  try {
    if (!headers.has("transfer-encoding")) {
      return yield* connection.bytes(Number(headers.get("content-length") ?? Infinity));
    }
    for (;;) {
      const size = Number.parseInt(await connection.line(MAX_HEAD_BYTES), 16);
      if (size === 0) return;
      if (!(size > 0)) throw new Error("its answer has a broken chunk");
      yield* connection.bytes(size);
      await connection.line(MAX_HEAD_BYTES);
    }
  } finally {
    await connection.close();
  }
}

class Connection {
  private readonly reader: ReadableStreamDefaultReader<Uint8Array>;
  private unread: Uint8Array = new Uint8Array();

  constructor(stream: ReadableStream<Uint8Array>) {
    this.reader = stream.getReader();
  }

  /** The next line, without its line break. */
  async line(maxBytes: number): Promise<string> {
    let line = "";
    while (line.length < maxBytes && (await this.fill())) {
      const end = this.unread.indexOf(LINE_FEED);
      for (const byte of this.take(Math.min(end < 0 ? Infinity : end + 1, maxBytes))) line += String.fromCharCode(byte);
      if (line.endsWith("\n")) return line.trimEnd();
    }
    throw new Error("it sent an interim answer, and no whole answer after it");
  }

  /** The next `count` bytes, or with Infinity all that are left. */
  async *bytes(count: number): AsyncGenerator<Uint8Array> {
    let left = count;
    while (left > 0 && (await this.fill())) {
      const piece = this.take(left);
      left -= piece.length;
      yield piece;
    }
    if (left !== 0 && left !== Infinity) throw new Error("its answer ended early");
  }

  /** A connection that has failed rejects its cancel too, and that must not hide the first error. */
  close(): Promise<void> {
    return this.reader.cancel().catch(() => {});
  }

  private async fill(): Promise<boolean> {
    while (this.unread.length === 0) {
      const { done, value } = await this.reader.read();
      if (done) return false;
      this.unread = value;
    }
    return true;
  }

  private take(count: number): Uint8Array {
    const taken = this.unread.subarray(0, count);
    this.unread = this.unread.subarray(taken.length);
    return taken;
  }
}
