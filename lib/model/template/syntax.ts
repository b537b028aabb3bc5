import { Refusal } from '../errors.js';

const DATES = ['ds', 'ds_nodash', 'ts', 'logical_date', 'data_interval_start', 'data_interval_end'] as const;
export type DateName = (typeof DATES)[number];

export type Source =
  | { kind: 'date'; name: DateName }
  | { kind: 'dagId' | 'taskId' }
  | { kind: 'var'; name: string }
  | { kind: 'param'; name: string; path: string[] }
  | { kind: 'jobId'; task: string }
  | { kind: 'output'; task: string; path: string[] };

export type DateFilter = { name: 'ds' | 'ds_nodash' } | { name: 'add_days'; days: number };

export interface Expression {
  /** As the user wrote it, with its braces. */
  written: string;
  source: Source;
  filters: DateFilter[];
  /** Whether the last filter is `identifier`. */
  identifier: boolean;
}

/** `texts` has one more entry than `expressions`: the text before each, and the text after the last. */
export interface Template {
  texts: string[];
  expressions: Expression[];
}

const NAMES = `${DATES.join(', ')}, dag_id, task_id, params.NAME, vars.NAME, tasks.ID.jobId and tasks.ID.output.FIELD`;
const ESCAPE_HINT = "For a literal {{, write {{ '{{' }}";
const LONGEST_EXPRESSION = 500;

const AIRFLOW_HABITS: [RegExp, string][] = [
  [/^(next_execution_date|next_ds)/, 'data_interval_end, which is this tick'],
  [/^prev_(execution_date|ds)/, 'data_interval_start, or data_interval_start | ds'],
  [/^execution_date\b/, 'logical_date'],
  [/^yesterday_ds/, 'ds | add_days(-1)'],
  [/^tomorrow_ds/, 'ds | add_days(1)'],
  [/^macros\.ds_format\b|\.strftime\b/, 'logical_date | ds, or logical_date | ds_nodash'],
  [/\bmacros\./, 'ds | add_days(n)'],
  [/^var\./, 'vars.NAME'],
  [/^dag_run\.conf\b/, 'params.NAME'],
  [/^(ti|task_instance)\.xcom_pull\b/, 'tasks.ID.output.FIELD'],
  [/^dag\.dag_id\b/, 'dag_id'],
  [/^(task|ti|task_instance)\.task_id\b/, 'task_id'],
  [/^(run_id|ts_nodash)/, 'ts'],
];

// The keyword and the space after it tell a Jinja statement from a pattern such as LIKE '{%}'.
const JINJA_STATEMENT = /\{%[-+]?\s*(?:if|for|set|include|import|from|macro|extends|block|raw|with)\s.{0,300}?%\}/s;

export function invalid(message: string): Refusal {
  return new Refusal('InvalidTemplate', message);
}

export function hasTemplate(text: string): boolean {
  return text.includes('{{');
}

export function parseTemplate(text: string): Template {
  const statement = JINJA_STATEMENT.exec(text);
  if (statement) {
    throw invalid(
      `${shorten(statement[0])} is a Jinja statement, and templates have none. Build the text in TypeScript, or decide in SQL with IFF or CASE. For a literal {%, write {{ '{%' }}`,
    );
  }
  // In "{{{ ds }}" the template starts at the second brace.
  const opening = /\{\{\s*(['"])([{}%]+)\1\s*\}\}|\{\{(?!\{)/g;
  const template: Template = { texts: [], expressions: [] };
  let pending = '';
  let position = 0;
  for (let match = opening.exec(text); match; match = opening.exec(text)) {
    pending += text.slice(position, match.index) + (match[2] ?? '');
    if (match[2] === undefined) {
      const end = text.indexOf('}}', match.index);
      if (end < 0 || end - match.index > LONGEST_EXPRESSION) {
        const start = shorten(text.slice(match.index));
        throw invalid(`${start} is not closed by }} within ${LONGEST_EXPRESSION} characters. ${ESCAPE_HINT}`);
      }
      opening.lastIndex = end + 2;
      template.texts.push(pending);
      template.expressions.push(parseExpression(text.slice(match.index, end + 2)));
      pending = '';
    }
    position = opening.lastIndex;
  }
  template.texts.push(pending + text.slice(position));
  return template;
}

function parseExpression(written: string): Expression {
  const [head = '', ...names] = written
    .slice(2, -2)
    .split('|')
    .map((part) => part.trim());
  const source = parseSource(parsePath(head));
  if (!source) {
    const instead = AIRFLOW_HABITS.find(([habit]) => habit.test(head))?.[1];
    throw invalid(
      instead
        ? `${written} is Airflow's. Write ${instead}`
        : `${written} is not a known name. The names are ${NAMES}. ${ESCAPE_HINT}`,
    );
  }
  const identifier = names.at(-1) === 'identifier';
  const filters = (identifier ? names.slice(0, -1) : names).map((name) => parseFilter(name, written));
  if (filters.length > 0 && ['dagId', 'taskId', 'jobId'].includes(source.kind)) {
    throw invalid(`${written} applies a date filter to an id. Remove the filter`);
  }
  return { written, source, filters, identifier };
}

/** `a.b[0]['c d']` as its four steps, or none if it is anything else. */
function parsePath(text: string): string[] {
  const dotted = `.${text}`;
  const steps = [...dotted.matchAll(/\.([\w-]+)|\[(\d+)\]|\['([^']*)'\]|\["([^"]*)"\]/gy)];
  if (steps.map((step) => step[0]).join('') !== dotted) return [];
  return steps.map((step) => step[1] ?? step[2] ?? step[3] ?? step[4] ?? '');
}

function parseSource([root, name, ...path]: string[]): Source | undefined {
  if (name === undefined) {
    const date = DATES.find((known) => known === root);
    if (date) return { kind: 'date', name: date };
    if (root === 'dag_id') return { kind: 'dagId' };
    return root === 'task_id' ? { kind: 'taskId' } : undefined;
  }
  if (root === 'params') return { kind: 'param', name, path };
  if (root === 'vars' && path.length === 0) return { kind: 'var', name };
  if (root !== 'tasks') return undefined;
  if (path[0] === 'output') return { kind: 'output', task: name, path: path.slice(1) };
  return path[0] === 'jobId' && path.length === 1 ? { kind: 'jobId', task: name } : undefined;
}

function parseFilter(text: string, written: string): DateFilter {
  if (text === 'ds' || text === 'ds_nodash') return { name: text };
  const days = /^add_days\s*\(\s*([-+]?\d{1,5})\s*\)$/.exec(text)?.[1];
  if (days !== undefined) return { name: 'add_days', days: Number(days) };
  if (text === 'identifier') throw invalid(`${written} has a filter after identifier. Put identifier last`);
  if (text.startsWith('add_days')) {
    throw invalid(`${written} needs a whole number of days, of five digits at most, as in add_days(-7)`);
  }
  throw invalid(
    `${written} has the unknown filter "${text}". The filters are ds, ds_nodash, add_days(n) and identifier`,
  );
}

function shorten(text: string): string {
  return text.length > 40 ? `${text.slice(0, 40)}...` : text;
}
