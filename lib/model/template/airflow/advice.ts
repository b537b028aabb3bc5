import { Refusal } from '../../errors.js';
import type { Json } from '../../json.js';
import { invalid, parseExpression } from '../expression.js';
import { bracedIn, type Slot } from '../syntax.js';
import { type DateContext, translateDate } from './dates.js';

// What to write in place of an Airflow expression. The advice has the same value, or says that nothing has.

const KEY = String.raw`(?:\.(\w+)|\[['"]([\w-]+)['"]\]|\.get\(\s*['"]([\w-]+)['"]\s*(?:,\s*('[^']*'|"[^"]*"|-?[\d.]+|True|False|None)\s*)?\))`;
const CONF = new RegExp(String.raw`^(?:dag_run\.conf|params)${KEY}$`);
const VARIABLE = new RegExp(String.raw`^var\.value${KEY}$`);
const IDS: [RegExp, string][] = [
  [/^(?:dag|dag_run|ti|task|task_instance)\.dag_id$/, 'dag_id'],
  [/^(?:ti|task|task_instance)\.task_id$/, 'task_id'],
  [/^(?:dag_run|ti|task_instance)\.run_id$/, 'run_id'],
  [/^(?:ti|task_instance)\.map_index$/, 'index'],
];

/** Names that only Airflow has, and where to look when an expression with one has no equivalent. */
const WITHOUT_EQUIVALENT: [RegExp, string][] = [
  [/\bxcom_pull\b/, 'An upstream task gives tasks.ID.jobId and tasks.ID.output.FIELD'],
  [/^prev_\w+_success\b/, 'last_success is the logical date of the latest earlier run that succeeded'],
  [/^dag_run\.conf\b/, "Declare each value in the dag's params, with its default, and read it as params.NAME"],
  [/^var\./, "Give each value to the construct's vars, and read it as vars.NAME"],
  [/^conn\./, 'A task names its secret in credentials'],
  // `task.ID.output` is a typo of ours.
  [
    /^(?:ti|task_instance|task|dag|dag_run)\.(?![\w-]+\.(?:output|jobId|state)\b)|^task_instance_key_str\b/,
    'Build the text in TypeScript',
  ],
  [
    /\bmacros\.|execution_date\b|\b(?:next|prev|yesterday|tomorrow)_(?:ds|data_|start_|end_)|^\(*(?:ds|ds_nodash|ts\w*|logical_date|data_interval_\w+)\s*[.[+-]/,
    'Work it out in SQL or in the job, from logical_date or data_interval_start',
  ],
];

/** These names went with Airflow 2, which ran a logical date when its interval had ended. */
const AIRFLOW_2 = /execution_date\b|\b(?:next|prev|yesterday|tomorrow)_ds/;
const MOST_LISTED = 10;

/**
 * The refusal for a template that is Airflow's. It covers the task's other dates too, because the two ends of a window
 * must be read in the same way.
 */
export function airflowRefusal({ written, inner }: Slot, options: Json, timeZone: string): Refusal | undefined {
  const text = withoutMarks(inner);
  const others = new Set(
    bracedIn(options)
      .map(withoutMarks)
      .filter((other) => other !== text),
  );
  const context = { timeZone, startsInterval: namesIntervalEnd([text, ...others].join(' ')) };
  const date = sameDate(text, context);
  if (date) {
    const notes = otherDates(others, context) + timingNote(text, context);
    return invalid(`${written} is Airflow's. Write {{ ${date} }}${notes}`);
  }
  const value = sameValue(text);
  if (value) return invalid(`${written} is Airflow's. Write ${value}`);
  const hint = WITHOUT_EQUIVALENT.find(([pattern]) => pattern.test(text))?.[1];
  return hint === undefined ? undefined : invalid(`${written} is Airflow's, and has no equivalent. ${hint}`);
}

/** Whether the templates set the logical date against the end of its interval, so that it must be the start. */
function namesIntervalEnd(templates: string): boolean {
  return (
    /\bnext_(?:ds|execution_date)/.test(templates) ||
    (AIRFLOW_2.test(templates) && templates.includes('data_interval_end'))
  );
}

function timingNote(text: string, context: DateContext): string {
  if (context.startsInterval) {
    return ". Beside the interval's end, Airflow's ds and execution_date are its start, which is data_interval_start here";
  }
  if (!AIRFLOW_2.test(text)) return '';
  const earlier = sameDate(text, { ...context, startsInterval: true });
  const kept = earlier ? `to keep that, write {{ ${earlier} }}` : 'with that timing it has no equivalent';
  return `. That is its value for the same logical date. Airflow 2 ran a date one interval later; ${kept}`;
}

/** Without the dashes by which Jinja trims the space around a template. */
function withoutMarks(inner: string): string {
  return inner.replace(/^-|-$/g, '').trim();
}

function isOurs(inner: string): boolean {
  try {
    return Boolean(parseExpression(inner, inner));
  } catch (error) {
    if (error instanceof Refusal) return false;
    throw error;
  }
}

function sameDate(text: string, context: DateContext): string | undefined {
  const translated = translateDate(text, context);
  return translated !== undefined && isOurs(translated) ? translated : undefined;
}

function otherDates(others: Set<string>, context: DateContext): string {
  const changes: string[] = [];
  for (const other of others) {
    if (changes.length === MOST_LISTED) break;
    // Names that Relatch shares with Airflow differ only by the zone of a day, and by the end of the interval.
    const differs = context.startsInterval ? /^(?:ds|ts|logical_date)/.test(other) : /^ds(?:_nodash)?$/.test(other);
    const date = !isOurs(other) || differs ? sameDate(other, context) : undefined;
    if (date && date !== other) changes.push(`{{ ${date} }} for {{ ${other} }}`);
  }
  return changes.length > 0 ? `. In the same task, write ${changes.join(', and ')}` : '';
}

function sameValue(text: string): string | undefined {
  const id = IDS.find(([pattern]) => pattern.test(text))?.[1];
  if (id) return `{{ ${id} }}`;
  const param = keyIn(CONF, text);
  if (param) return `{{ params.${param.name} }}, and declare it in the dag's params${param.fallback}`;
  const variable = keyIn(VARIABLE, text);
  return variable && `{{ vars.${variable.name} }}, and give it to the construct's vars${variable.fallback}`;
}

function keyIn(pattern: RegExp, text: string): { name: string; fallback: string } | undefined {
  const [name, fallback] = pattern.exec(text)?.slice(1).filter(Boolean) ?? [];
  return name === undefined ? undefined : { name, fallback: fallback ? `, with ${fallback} as its usual value` : '' };
}
