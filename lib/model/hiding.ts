import { unescape as fromUrl } from 'node:querystring';

// Keeps a task's secrets out of its log, its errors and its result. launcher/hiding.py follows the same rules.

/** Anything shorter would be found in ordinary text all the time. */
const [SHORTEST, SHORTEST_LINE] = [4, 16];
/** With fewer letters and digits than this, a text is hidden only as it is written. */
const FEWEST_PLAIN = 6;
/** What quoting for a URL, a shell, JSON or HTML can make of one other character, and how many of them. */
const ESCAPED = /(?:%[\dA-Fa-f]{2}|\\(?:x[\dA-Fa-f]{2}|u[\dA-Fa-f]{4}|[0-7]{3}|[nrt])|&#?\w{2,6};|[^A-Za-z\d\n])/
  .source;
const [MOST_ESCAPES, LONGEST_ESCAPE] = [6, 9];

const PASSWORDS = [/:\/\/[^/\s:@]*:([^/\s]+)@/g, /(?:password|pwd|secret|token|key)\s*=\s*['"{]?([^\s;&'"}]+)/gi];
const JSON_FIELD = /"([^"\\]*)"\s*:\s*("(?:[^"\\\p{Cc}]|\\["\\/bfnrt]|\\u[\da-fA-F]{4})*")/gu;

/** The value, each long line of it, and the passwords in it: in a URL, as `password=…`, or as a field of JSON. */
function sensitiveParts(value: string): string[] {
  const passwords = PASSWORDS.flatMap((pattern) => [...value.matchAll(pattern)].map(([, password = '']) => password));
  const lines = value.split('\n').map((line) => line.trim());
  const fields = [...value.matchAll(JSON_FIELD)].flatMap(([, name = '', quoted = '""']) =>
    /secret|pass|token|key/i.test(name) ? sensitiveParts(JSON.parse(quoted)) : [],
  );
  return [value.trim(), ...passwords, ...lines.filter(({ length }) => length >= SHORTEST_LINE), ...fields];
}

/** For the text itself and, since quoting leaves letters and digits alone, for those with anything between them. */
function patternsOf(text: string): (string | RegExp)[] {
  const plain = text.replaceAll(/[^A-Za-z\d]/g, '').length;
  if (plain === text.length || plain < FEWEST_PLAIN) return [text];
  return [
    text,
    new RegExp(
      text.replaceAll(/[^A-Za-z\d]+/g, (run) => `${ESCAPED}{1,${MOST_ESCAPES * run.length}}?`),
      'g',
    ),
  ];
}

export class Hider {
  /** How long a secret can be once it is quoted. */
  readonly longest: number;
  /** The longest first. */
  private readonly patterns: { pattern: string | RegExp; variable: string }[];

  constructor(secrets: Record<string, string>) {
    const texts = Object.entries(secrets)
      .flatMap(([variable, value]) =>
        [...new Set(sensitiveParts(value).flatMap((part) => [part, fromUrl(part)]))].map((text) => ({
          text,
          variable,
        })),
      )
      .filter(({ text }) => text.length >= SHORTEST)
      .sort((a, b) => b.text.length - a.text.length);
    this.patterns = texts.flatMap(({ text, variable }) => patternsOf(text).map((pattern) => ({ pattern, variable })));
    this.longest = (texts[0]?.text.length ?? 0) * LONGEST_ESCAPE;
  }

  hide(text: string): string {
    return this.patterns.reduce((rest, { pattern }) => rest.replaceAll(pattern, '[secret]'), text);
  }

  /** The variable whose secret the text holds. */
  variableIn(text: string): string | undefined {
    return this.patterns.find(({ pattern }) => text.replaceAll(pattern, '') !== text)?.variable;
  }
}
