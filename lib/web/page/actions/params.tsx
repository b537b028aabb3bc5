import { Refusal } from '../../../model/errors.js';
import { type Json, type JsonObject, own } from '../../../model/json.js';
import type { DagSummary } from '../../../operations/queries/listings.js';

/** What is in each param's field. */
export type ParamTexts = Record<string, string>;

export type Declared = Pick<DagSummary, 'params' | 'paramRules'>;

const ruleOf = ({ paramRules = {} }: Declared, name: string) => own(paramRules, name) ?? {};

/** How a field is read. A required param has no default to tell its type, so it takes either. */
function formOf(dag: Declared, name: string): 'text' | 'JSON' | 'text or JSON' {
  const { isRequired, choices } = ruleOf(dag, name);
  if (typeof own(dag.params, name) === 'string') return 'text';
  return isRequired && !choices ? 'text or JSON' : 'JSON';
}

/** Not `1.10` or `007`, which as numbers would arrive changed. */
const looksLikeJson = (text: string) => /^(["“[{]|true$|false$)/.test(text) || String(Number(text)) === text;

function textOf(dag: Declared, name: string, value: Json = null): string {
  const form = formOf(dag, name);
  if (value === null && ruleOf(dag, name).isRequired) return '';
  const isPlain = typeof value === 'string' && form !== 'JSON' && (form === 'text' || !looksLikeJson(value.trim()));
  return isPlain ? value : JSON.stringify(value);
}

export function paramTexts(dag: Declared, values: JsonObject = {}): ParamTexts {
  const all = { ...dag.params, ...values };
  return Object.fromEntries(Object.keys(dag.params).map((name) => [name, textOf(dag, name, all[name])]));
}

/** Any value for each required param. A plan does not depend on them, but none is given without them. */
export function anyRequired({ paramRules = {} }: Declared): JsonObject {
  const required = Object.entries(paramRules).filter(([, { isRequired }]) => isRequired);
  return Object.fromEntries(required.map(([name, { choices }]) => [name, choices?.[0] ?? '']));
}

function parseValue(name: string, text: string): Json {
  try {
    return JSON.parse(text);
  } catch {
    const cause = /[“”‘’]/.test(text) ? 'has curly quotes' : 'is not JSON';
    throw new Refusal('InvalidParams', `Param "${name}" ${cause}. Write it like 12, true, "text" or ["a", "b"].`);
  }
}

function readParam(dag: Declared, name: string, text: string): Json {
  const form = formOf(dag, name);
  if (form === 'text') return text;
  if (text.trim() === '' && ruleOf(dag, name).isRequired) {
    throw new Refusal('InvalidParams', `Param "${name}" is required.`);
  }
  return form === 'JSON' || looksLikeJson(text.trim()) ? parseValue(name, text) : text.trim();
}

/** Every param that is shown, edited or not, so that what is sent is what was seen. */
export function readParams(dag: Declared, texts: ParamTexts): JsonObject {
  return Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, readParam(dag, name, text)]));
}

/** Enter submits, as in any field of one line. In a text of several lines, and with Shift, it breaks the line. */
function submitOnEnter(event: KeyboardEvent & { currentTarget: HTMLTextAreaElement }): void {
  if (event.key !== 'Enter' || event.shiftKey || event.isComposing || event.currentTarget.value.includes('\n')) return;
  event.preventDefault();
  event.currentTarget.form?.requestSubmit();
}

interface ParamFieldsProps {
  dag: Declared;
  texts: ParamTexts;
  onChange(texts: ParamTexts): void;
}

export function ParamFields({ dag, texts, onChange }: ParamFieldsProps) {
  if (Object.keys(texts).length === 0) return null;
  return (
    <fieldset class="fields">
      <legend>Params</legend>
      {Object.entries(texts).map(([name, text]) => (
        <ParamField key={name} {...{ dag, name, text }} onChange={(typed) => onChange({ ...texts, [name]: typed })} />
      ))}
    </fieldset>
  );
}

interface FieldProps {
  dag: Declared;
  name: string;
  text: string;
  onChange(text: string): void;
}

function ParamField(props: FieldProps) {
  const { dag, name } = props;
  const { isRequired, choices, description } = ruleOf(dag, name);
  const form = formOf(dag, name);
  const hints = [isRequired && 'required', !choices && form !== 'text' && form].filter(Boolean);
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: either component is the control
    <label>
      <span>
        {name} {hints.length > 0 && <small>{hints.join('; ')}</small>}
      </span>
      {choices ? <Choices {...props} choices={choices} /> : <TypedValue {...props} />}
      {description && <small>{description}</small>}
    </label>
  );
}

function TypedValue({ dag, name, text, onChange }: FieldProps) {
  // A textarea gives every line break back as "\n".
  const withOwnBreaks = (typed: string) => (text.includes('\r\n') ? typed.replaceAll('\n', '\r\n') : typed);
  return (
    <textarea
      class="code"
      rows={Math.min(text.split('\n').length, 8)}
      value={text.replaceAll('\r\n', '\n')}
      required={ruleOf(dag, name).isRequired}
      spellcheck={false}
      onKeyDown={submitOnEnter}
      onInput={({ currentTarget }) => onChange(withOwnBreaks(currentTarget.value))}
    />
  );
}

/** If the default is a list of choices, several can be chosen. A run's value that is no longer a choice is still shown. */
function Choices({ dag, name, text, choices, onChange }: FieldProps & { choices: Json[] }) {
  const usual = own(dag.params, name);
  const isSeveral = Array.isArray(usual) && !choices.some(Array.isArray);
  const chosen = isSeveral ? [parseValue(name, text)].flat().map((each) => JSON.stringify(each)) : [text];
  const offered = usual === null ? [null, ...choices] : choices;
  const options = new Map(offered.map((choice) => [textOf(dag, name, choice), choice]));
  const labelOf = (option: string) => {
    const choice = options.get(option);
    return typeof choice === 'string' ? choice : option;
  };
  const choose = ({ currentTarget }: { currentTarget: HTMLSelectElement }) => {
    const values = Array.from(currentTarget.selectedOptions, ({ value }) => value);
    onChange(isSeveral ? `[${values.join()}]` : currentTarget.value);
  };
  return (
    <select multiple={isSeveral} required={ruleOf(dag, name).isRequired} onInput={choose}>
      {[...new Set([...options.keys(), ...chosen])].map((option) => (
        <option key={option} value={option} selected={chosen.includes(option)}>
          {labelOf(option)}
        </option>
      ))}
    </select>
  );
}
