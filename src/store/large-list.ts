import { piecesOfList, toBytes } from "../core/json-bytes.js";

/** A parameter that stands for `JSON.stringify(items)`, where that would be megabytes. */
export class LargeList {
  constructor(readonly items: readonly unknown[]) {}
}

/** Keeps large lists from the driver, which would make one string of the request, and adds them to what it sends. */
export class LargeLists {
  private readonly lists: LargeList[] = [];

  /** The marker starts with a NUL, which no text for Postgres can hold. */
  mark(param: unknown): unknown {
    return param instanceof LargeList ? `\0${this.lists.push(param) - 1}` : param;
  }

  fillIn(body: string): BodyInit {
    return this.lists.length === 0 ? body : toBytes(() => this.piecesOf(body));
  }

  private *piecesOf(body: string): Generator<string> {
    for (const [place, part] of body.split(/(?<=")\\u0000(\d+)(?=")/).entries()) {
      const list = place % 2 === 1 && this.lists[Number(part)];
      if (list) for (const piece of piecesOfList(list.items)) yield JSON.stringify(piece).slice(1, -1);
      else yield part;
    }
  }
}
