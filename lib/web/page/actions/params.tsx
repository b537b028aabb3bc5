import { Refusal } from '../../../model/errors.js';
import { type Json, type JsonObject, own } from '../../../model/json.js';

/** What is in each param's field. It is plain text if the param's default is a string, otherwise JSON. */
export type ParamTexts = Record<string, string>;

const isText = (declared: JsonObject, name: string) => typeof own(declared, name) === 'string';

export function paramTexts(declared: JsonObject, values: JsonObject = {}): ParamTexts {
  const textOf = (name: string, value: Json | undefined) =>
    isText(declared, name) && typeof value === 'string' ? value : JSON.stringify(value);
  const all = { ...declared, ...values };
  return Object.fromEntries(Object.keys(declared).map((name) => [name, textOf(name, all[name])]));
}

function parseValue(name: string, text: string): Json {
  try {
    return JSON.parse(text);
  } catch {
    const cause = /[“”‘’]/.test(text) ? 'has curly quotes' : 'is not JSON';
    throw new Refusal('InvalidParams', `Param "${name}" ${cause}. Write it like 12, true, "text" or ["a", "b"].`);
  }
}

/** Every param that is shown, edited or not, so that what is sent is what was seen. */
export function readParams(declared: JsonObject, texts: ParamTexts): JsonObject {
  return Object.fromEntries(
    Object.entries(texts).map(([name, text]) => [name, isText(declared, name) ? text : parseValue(name, text)]),
  );
}

/** Enter submits, as in any field of one line. In a text of several lines, and with Shift, it breaks the line. */
function submitOnEnter(event: KeyboardEvent & { currentTarget: HTMLTextAreaElement }): void {
  if (event.key !== 'Enter' || event.shiftKey || event.isComposing || event.currentTarget.value.includes('\n')) return;
  event.preventDefault();
  event.currentTarget.form?.requestSubmit();
}

interface ParamFieldsProps {
  declared: JsonObject;
  texts: ParamTexts;
  onChange(texts: ParamTexts): void;
}

export function ParamFields({ declared, texts, onChange }: ParamFieldsProps) {
  if (Object.keys(texts).length === 0) return null;
  // A textarea gives every line break back as "\n".
  const withBreaksOf = (before: string, typed: string) =>
    before.includes('\r\n') ? typed.replaceAll('\n', '\r\n') : typed;
  return (
    <fieldset class="fields">
      <legend>Params</legend>
      {Object.entries(texts).map(([name, text]) => (
        <label key={name}>
          <span>
            {name} {!isText(declared, name) && <small>JSON</small>}
          </span>
          <textarea
            class="code"
            rows={Math.min(text.split('\n').length, 8)}
            value={text.replaceAll('\r\n', '\n')}
            spellcheck={false}
            onKeyDown={submitOnEnter}
            onInput={({ currentTarget }) => onChange({ ...texts, [name]: withBreaksOf(text, currentTarget.value) })}
          />
        </label>
      ))}
    </fieldset>
  );
}
