/**
 * A Response that keeps its body as text. Making a stream and reading it back costs more than most queries do, and the
 * services' clients only ever ask for the whole text.
 */
export class TextResponse extends Response {
  readonly #text: string;

  constructor(text: string, init: ResponseInit) {
    super(null, init);
    this.#text = text;
  }

  override get body(): Response["body"] {
    return new Response(this.#text).body;
  }

  override clone(): Response {
    return new Response(this.#text, this);
  }

  override async text(): Promise<string> {
    return this.#text;
  }

  override async json(): Promise<unknown> {
    return JSON.parse(this.#text);
  }
}
