import { unescape as fromUrl, escape as inUrl } from 'node:querystring';

// Keeps a task's secrets out of its log, its errors and its result. launcher/hiding.py follows the same rules.

/** Anything shorter would be found in ordinary text all the time. */
const [SHORTEST, SHORTEST_LINE] = [4, 16];
const JSON_FIELD = /"([^"\\]*)"\s*:\s*("(?:[^"\\\p{Cc}]|\\["\\/bfnrt]|\\u[\da-fA-F]{4})*")/gu;

/** The value, each long line of it, a password in a URL, and the fields of its JSON that are named like secrets. */
function sensitiveParts(value: string): string[] {
  const passwords = [...value.matchAll(/:\/\/[^/\s:@]*:([^/\s]+)@/g)].map(([, password = '']) => password);
  const lines = value.split('\n').map((line) => line.trim());
  const fields = [...value.matchAll(JSON_FIELD)].flatMap(([, name = '', quoted = '""']) =>
    /secret|pass|token|key/i.test(name) ? sensitiveParts(JSON.parse(quoted)) : [],
  );
  return [value.trim(), ...passwords, ...lines.filter(({ length }) => length >= SHORTEST_LINE), ...fields];
}

export class Hider {
  /** Each text to hide with its variable, the longest first. */
  private readonly forms: [form: string, variable: string][];

  constructor(secrets: Record<string, string>) {
    this.forms = Object.entries(secrets)
      .flatMap(([variable, value]) =>
        sensitiveParts(value)
          .flatMap((part) => [part, inUrl(part), fromUrl(part), JSON.stringify(part).slice(1, -1)])
          .map((form): [string, string] => [form, variable]),
      )
      .filter(([form]) => form.length >= SHORTEST)
      .sort(([a], [b]) => b.length - a.length);
  }

  get longest(): number {
    return this.forms[0]?.[0].length ?? 0;
  }

  hide(text: string): string {
    return this.forms.reduce((rest, [form]) => rest.replaceAll(form, '[secret]'), text);
  }

  /** The variable whose secret the text holds. */
  variableIn(text: string): string | undefined {
    return this.forms.find(([form]) => text.includes(form))?.[1];
  }
}
