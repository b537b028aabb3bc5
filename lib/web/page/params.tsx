import { useState } from 'preact/hooks';
import { Refusal } from '../../model/errors.js';
import { type Json, type JsonObject, own } from '../../model/json.js';

function parseValue(name: string, text: string): Json {
  try {
    return JSON.parse(text);
  } catch {
    const cause = /[“”‘’]/.test(text) ? 'has curly quotes' : 'is not JSON';
    throw new Refusal('InvalidParams', `Param "${name}" ${cause}. Write it like 12, true, "text" or ["a", "b"].`);
  }
}

/** A field for each declared param: plain text if its default is a string, otherwise JSON. */
export function useParams(declared: JsonObject, stored: JsonObject = {}) {
  const [edits, setEdits] = useState<Record<string, string>>({});
  const params = Object.entries(declared).map(([name, fallback]) => {
    const isText = typeof fallback === 'string';
    const value = own(stored, name) ?? fallback;
    const initial = isText ? String(value) : JSON.stringify(value);
    return { name, isText, initial, text: own(edits, name) ?? initial };
  });

  /** Undefined while nothing is changed, which lets a run that exists keep its own params. */
  function read(): JsonObject | undefined {
    if (params.every(({ text, initial }) => text === initial)) return undefined;
    return Object.fromEntries(params.map(({ name, isText, text }) => [name, isText ? text : parseValue(name, text)]));
  }

  const fields = params.length > 0 && (
    <fieldset class="fields">
      <legend>Params</legend>
      {params.map(({ name, isText, text }) => (
        <label key={name}>
          <span>
            {name} {!isText && <small>JSON</small>}
          </span>
          <input
            class="code"
            value={text}
            spellcheck={false}
            onInput={({ currentTarget }) => setEdits({ ...edits, [name]: currentTarget.value })}
          />
        </label>
      ))}
    </fieldset>
  );
  return { fields, read };
}
