import { own } from '../../json.js';

// Reads an Airflow expression about dates, and builds the template that has the same value.

export interface DateContext {
  /** The dag's. Airflow's dates are in UTC whatever it is. */
  timeZone: string;
  /** Whether Airflow's logical date is the start of the interval, as in Airflow 2, and not the tick that ends it. */
  startsInterval: boolean;
}

/** A Relatch name with its filters, and what the Airflow expression has come to so far. */
interface Chain {
  steps: string[];
  /** `instant` and `date` are Python objects; the others are text, in the given format if it is a plain one. */
  type: 'instant' | 'date' | { format?: string };
  /** Whether the Python object is in the dag's zone. */
  local: boolean;
}

const DS = '%Y-%m-%d';
const DS_NODASH = '%Y%m%d';
const FORMATS: Record<string, string> = {
  ds: DS,
  ds_nodash: DS_NODASH,
  ts: '%Y-%m-%dT%H:%M:%S%:z',
  ts_nodash: '%Y%m%dT%H%M%S',
  ts_nodash_with_tz: '%Y%m%dT%H%M%S%z',
};
const MEMBERS: Record<string, string> = {
  'isoformat()': '%Y-%m-%dT%H:%M:%S%:z',
  'to_date_string()': DS,
  'to_datetime_string()': '%Y-%m-%d %H:%M:%S',
  'isoweekday()': '%u',
  int_timestamp: '%s',
  year: '%Y',
  month: '%-m',
  day: '%-d',
  hour: '%-H',
  minute: '%-M',
};
/** Slices of `ds`. */
const SLICES: Record<string, string> = { ':4': '%Y', ':7': '%Y-%m', '5:7': '%m', '8:10': '%d', '8:': '%d' };
/** The commonest tokens of pendulum's `format`. */
const TOKENS: Record<string, string> = {
  YYYY: '%Y',
  YY: '%y',
  MM: '%m',
  DD: '%d',
  HH: '%H',
  mm: '%M',
  ss: '%S',
  T: 'T',
};
const UNITS = ['years', 'months', 'weeks', 'days', 'hours', 'minutes', 'seconds'];
const TEXT = `(?:'([^']*)'|"([^"]*)")`;

class NoEquivalent extends Error {}

function fail(): never {
  throw new NoEquivalent();
}

/** The inside of the template with the same value, or undefined if there is none. */
export function translateDate(expression: string, context: DateContext): string | undefined {
  try {
    return new DateReader(expression, context).whole();
  } catch (error) {
    if (error instanceof NoEquivalent) return undefined;
    throw error;
  }
}

class DateReader {
  constructor(
    private rest: string,
    private readonly context: DateContext,
  ) {}

  whole(): string {
    let chain = this.sum();
    if (this.rest.trim() !== '') fail();
    // Printed as it is, an instant shows its zone's clock. Relatch's are in UTC.
    if (chain.type === 'instant' && chain.local) chain = this.formatted(chain, '%Y-%m-%d %H:%M:%S%:z');
    return chain.steps.join(' | ').replace(/^logical_date \| (?=ds)/, '');
  }

  /** Consumes a pattern, and gives the groups that matched. */
  private take(pattern: string): string[] | undefined {
    const match = new RegExp(`^\\s*(?:${pattern})`).exec(this.rest);
    if (match) this.rest = this.rest.slice(match[0].length);
    return match?.slice(1).filter((group) => group !== undefined);
  }

  private need(pattern: string): string[] {
    return this.take(pattern) ?? fail();
  }

  private sum(): Chain {
    let chain = this.term();
    const delta = String.raw`([-+])\s*(?:macros\.)?(?:dateutil\.relativedelta\.)?(timedelta|relativedelta)\(([^()]*)\)`;
    for (let found = this.take(delta); found; found = this.take(delta)) {
      const [sign, kind, given = ''] = found;
      const amounts = kind === 'timedelta' && !given.includes('=') ? `days=${given}` : given;
      chain = this.shifted(chain, amounts, sign === '-' ? -1 : 1, false);
    }
    return chain;
  }

  private term(): Chain {
    let chain = this.primary();
    for (let next = this.suffix(chain); next; next = this.suffix(chain)) chain = next;
    return chain;
  }

  private primary(): Chain {
    if (this.take(String.raw`\(`)) {
      const inner = this.sum();
      this.need(String.raw`\)`);
      return inner;
    }
    if (this.take(String.raw`macros\.ds_add\(`)) {
      const day = this.sum();
      const [days] = this.need(String.raw`,\s*([-+]?\d+)\s*\)`);
      return formatOf(day) === DS ? { ...day, steps: [...day.steps, `add_days(${Number(days)})`] } : fail();
    }
    if (this.take(String.raw`macros\.ds_format\(`)) {
      const text = this.sum();
      const [from, to = ''] = this.need(String.raw`,\s*${TEXT}\s*,\s*${TEXT}\s*\)`);
      return formatOf(text) === from ? this.reformatted(text, to) : fail();
    }
    return this.named(this.need(String.raw`(?:dag_run\.)?(\w+)`)[0] ?? '');
  }

  private named(name: string): Chain {
    const instant = (start: string): Chain => ({ steps: [start], type: 'instant', local: false });
    if (name === 'data_interval_start' || name === 'data_interval_end') return instant(name);
    const [, relative, form = ''] = /^(?:(next|prev|yesterday|tomorrow)_)?(.*)$/.exec(name) ?? [];
    const { startsInterval } = this.context;
    let chain = instant(startsInterval ? 'data_interval_start' : 'logical_date');
    if (relative === 'next') chain = instant('data_interval_end');
    if (relative === 'prev') chain = startsInterval ? fail() : instant('data_interval_start');
    if (form === 'execution_date' || form === 'logical_date') return chain;
    chain = this.formatted(chain, own(FORMATS, form) ?? fail());
    if (relative !== 'yesterday' && relative !== 'tomorrow') return chain;
    return { ...chain, steps: [...chain.steps, `add_days(${relative === 'yesterday' ? -1 : 1})`] };
  }

  private suffix(chain: Chain): Chain | undefined {
    if (typeof chain.type === 'object') return this.textSuffix(chain);
    const [filter] = this.take(String.raw`\|\s*(\w+)`) ?? [];
    if (filter) return this.formatted(chain, (chain.type === 'instant' && own(FORMATS, filter)) || fail());
    const [format] = this.take(String.raw`\.strftime\(\s*${TEXT}\s*\)`) ?? [];
    if (format !== undefined) return this.formatted(chain, format);
    const [tokens] = this.take(String.raw`\.format\(\s*${TEXT}\s*\)`) ?? [];
    if (tokens !== undefined) return this.formatted(chain, chain.type === 'instant' ? directivesFor(tokens) : fail());
    const [verb, amounts = ''] = this.take(String.raw`\.(add|subtract)\(([^()]*)\)`) ?? [];
    if (verb) return this.shifted(chain, amounts, verb === 'add' ? 1 : -1, true);
    const [zone] = this.take(String.raw`\.(?:in_timezone|in_tz|astimezone)\(\s*(?:${TEXT}|(dag\.timezone))\s*\)`) ?? [];
    if (zone) return this.inZone(chain, zone === 'dag.timezone' ? this.context.timeZone : zone);
    const [member] = this.take(String.raw`\.(\w+(?:\(\))?)`) ?? [];
    if (member === undefined) return undefined;
    if (member === 'date()') return { ...this.formatted(chain, DS), type: 'date' };
    return this.formatted(
      chain,
      chain.type === 'date' && member === 'isoformat()' ? DS : (own(MEMBERS, member) ?? fail()),
    );
  }

  private textSuffix(chain: Chain): Chain | undefined {
    if (formatOf(chain) !== DS) return undefined;
    const [slice] = this.take(String.raw`\[0?(\d*:\d*)\]`) ?? [];
    if (slice) return this.reformatted(chain, own(SLICES, slice) ?? fail());
    const [separator] = this.take(String.raw`(?:\.|\|\s*)replace\(\s*['"]-['"]\s*,\s*['"]([\w/.]?)['"]\s*\)`) ?? [];
    return separator === undefined ? undefined : this.reformatted(chain, DS.replaceAll('-', separator));
  }

  private inZone(chain: Chain, zone: string): Chain {
    if (zone === 'UTC') return { ...chain, local: this.context.timeZone === 'UTC' };
    return zone === this.context.timeZone && !chain.steps.includes('utc') ? { ...chain, local: true } : fail();
  }

  /** The chain's steps, with `utc` if the next one must go by that clock and not by the dag's. */
  private onItsClock({ steps, type, local }: Chain): string[] {
    const isRight = local || type !== 'instant' || this.context.timeZone === 'UTC' || steps.includes('utc');
    return isRight ? steps : [...steps, 'utc'];
  }

  private formatted(chain: Chain, format: string): Chain {
    const quote = format.includes("'") ? '"' : "'";
    const filter = format === DS ? 'ds' : format === DS_NODASH ? 'ds_nodash' : `strftime(${quote}${format}${quote})`;
    return { ...chain, steps: [...this.onItsClock(chain), filter], type: { format } };
  }

  /** Text that was parsed again has lost its zone, and a day its time. */
  private reformatted(chain: Chain, format: string): Chain {
    if (/%:?[zs]/.test(format)) fail();
    if (formatOf(chain) === DS || formatOf(chain) === DS_NODASH) return this.formatted(chain, format);
    if (formatOf(chain) !== FORMATS.ts_nodash) fail();
    return this.formatted({ ...chain, steps: chain.steps.slice(0, -1) }, format);
  }

  /** `calendarDays` is for pendulum's own methods. A day in a timedelta is 24 hours, also when the clocks change. */
  private shifted(chain: Chain, given: string, sign: number, calendarDays: boolean): Chain {
    if (typeof chain.type === 'object') fail();
    const amounts = new Map<string, number>();
    for (const part of given.split(',')) {
      const [, unit = '', amount] = /^\s*(\w+)\s*=\s*([-+]?\d+)\s*$/.exec(part) ?? [];
      amounts.set(UNITS.includes(unit) ? unit : fail(), sign * Number(amount));
    }
    const [years = 0, ownMonths = 0, weeks = 0, ownDays = 0, hours = 0, ownMinutes = 0, seconds = 0] = UNITS.map(
      (unit) => amounts.get(unit),
    );
    const months = 12 * years + ownMonths;
    const byCalendar = chain.type === 'date' || this.context.timeZone === 'UTC' || (calendarDays && chain.local);
    const days = byCalendar ? 7 * weeks + ownDays : 0;
    const minutes = ((7 * weeks + ownDays - days) * 24 + hours) * 60 + ownMinutes + seconds / 60;
    // Pendulum adds a mix of days and hours on the local clock, which no chain of filters does.
    if (minutes !== 0 && (chain.type === 'date' || (chain.local && (days !== 0 || months !== 0)))) fail();
    const steps = months === 0 ? [...chain.steps] : [...this.onItsClock(chain), `add_months(${months})`];
    if (days !== 0) steps.push(`add_days(${days})`);
    if (minutes !== 0) steps.push(minutes % 60 === 0 ? `add_hours(${minutes / 60})` : `add_minutes(${minutes})`);
    return { ...chain, steps };
  }
}

/** A token is a run of one letter. Brackets and backslashes are pendulum's escapes. */
function directivesFor(format: string): string {
  return format.replace(/([A-Za-z])\1*|[%[\\]/g, (token) => own(TOKENS, token) ?? fail());
}

function formatOf({ type }: Chain): string | undefined {
  return typeof type === 'object' ? type.format : undefined;
}
