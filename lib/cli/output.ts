import { clearScreenDown, moveCursor } from 'node:readline';
import { stripVTControlCharacters } from 'node:util';

/** What the output needs of `process.stdout` and `process.stderr`. */
export type Stream = NodeJS.WritableStream & { isTTY?: boolean; columns?: number; rows?: number };

/** One thing whose progress is shown. */
export interface ProgressLine {
  text: string;
  /** A log gets the line again only when this has changed. Default: the text. */
  change?: string;
}

/** Text that cannot move the cursor, retitle the window or reorder what is around it. */
function printable(text: string): string {
  return stripVTControlCharacters(text)
    .replaceAll(/\r\n?/g, '\n')
    .replaceAll('\t', ' ')
    .replaceAll(/(?!\n)[\p{Cc}\p{Bidi_Control}]/gu, '');
}

/** JSON.stringify escapes only the control characters below the space. */
function printableJson(document: unknown): string {
  const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(document).replaceAll(/[\p{Cc}\p{Bidi_Control}]/gu, escaped);
}

/** A command's result goes to standard output; all else goes to standard error. */
export class Output {
  /** The dag and the run that the command follows, whose tasks' lines need not name them. */
  followedRun: string | undefined;
  private drawn = 0;
  private answered = false;
  private closeList: ((more: string) => void) | undefined;
  private logged: string[] = [];
  private readonly said = new Set<string>();

  constructor(
    readonly json: boolean,
    private readonly stdout: Stream,
    private readonly stderr: Stream,
  ) {}

  /** A command has one result: an interruption that races with its end adds no second document. */
  result(document: unknown, text: string): void {
    if (this.answered) return;
    this.answered = true;
    this.erase();
    this.stdout.write(`${this.json ? printableJson(document) : printable(text)}\n`);
  }

  /**
   * A result that is one list, too long to hold. It is written as it comes, and no faster than it is read.
   * `add` gives false once the reader has gone.
   */
  list<Item>(name: string, textOf: (item: Item) => string): { add(items: Item[]): Promise<boolean>; end(): void } {
    let separator = '';
    const open = () => {
      if (this.answered) return;
      this.answered = true;
      if (!this.json) return;
      this.stdout.write(`{"${name}":[`);
      this.closeList = (more) => this.stdout.write(`]${more}}\n`);
    };
    const asJson = (item: Item) => {
      const text = separator + printableJson(item);
      separator = ',';
      return text;
    };
    return {
      add: async (items) => {
        open();
        const text = items.map((item) => (this.json ? asJson(item) : `${printable(textOf(item))}\n`)).join('');
        return new Promise((resolve) => this.stdout.write(text, (error) => resolve(!error)));
      },
      end: () => {
        open();
        this.endList('');
      },
    };
  }

  private endList(more: string): void {
    this.closeList?.(more);
    this.closeList = undefined;
  }

  error(name: string, message: string): void {
    this.endList(`,"error":${printableJson({ name, message })}`);
    if (this.json) this.result({ error: { name, message } }, '');
    this.note(`${name}: ${message}`);
  }

  /** Says a thing once, however often a command that reconnects comes by it. */
  note(text: string): void {
    if (this.said.has(text)) return;
    this.said.add(text);
    this.print(text);
  }

  print(text: string): void {
    this.erase();
    this.stderr.write(`${printable(text)}\n`);
  }

  /** Redraws the lines on a terminal; anywhere else, writes those that changed. */
  progress(lines: ProgressLine[]): void {
    const texts = lines.map(({ text }) => printable(text).replaceAll('\n', ' '));
    if (this.stderr.isTTY) {
      this.draw(texts);
      return;
    }
    const changes = lines.map(({ text, change }) => change ?? text);
    const changed = texts.filter((_, index) => changes[index] !== this.logged[index]);
    this.logged = changes;
    for (const text of changed) this.stderr.write(`${text}\n`);
  }

  /** A line that wraps or scrolls away could not be erased, so the block is cut to the window. */
  private draw(texts: string[]): void {
    const [width, height] = [(this.stderr.columns || 80) - 1, Math.max((this.stderr.rows || 24) - 2, 1)];
    const shown = texts.length > height ? [...texts.slice(0, height), `and ${texts.length - height} more`] : texts;
    this.erase();
    this.stderr.write(shown.map((text) => `${text.slice(0, width)}\n`).join(''));
    this.drawn = shown.length;
  }

  private erase(): void {
    if (this.drawn === 0) return;
    moveCursor(this.stderr, 0, -this.drawn);
    clearScreenDown(this.stderr);
    this.drawn = 0;
  }
}
