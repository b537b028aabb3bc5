export interface Figure {
  name: string;
  value: number;
  /** `$` goes before the number, any other after it. */
  unit?: string;
  atMost?: number;
  under?: number;
}

export interface Options {
  seed: number;
  /** How many days of the reference month to run. Fewer than 30 are scaled up. */
  days: number;
  /** Whether the month and its baselines run the shipped bundles, AWS SDK included. */
  sdk?: boolean;
}

/** A figure that could not be measured is not a number, and so misses. */
export function misses({ value, atMost = Infinity, under = Infinity }: Figure): boolean {
  return !(value <= atMost && value < under);
}

function amount(value: number, unit = ''): string {
  const digits = unit === '$' ? { minimumFractionDigits: 2, maximumFractionDigits: 3 } : { maximumFractionDigits: 2 };
  const text = value.toLocaleString('en-US', digits);
  return unit === '$' ? `$${text}` : `${text} ${unit}`.trim();
}

export function formatFigure(figure: Figure): string {
  const { name, value, unit, atMost, under } = figure;
  const line = `  ${name.padEnd(66)}${amount(value, unit).padStart(14)}`;
  const limit = atMost ?? under;
  if (limit === undefined) return line;
  const target = `${atMost === undefined ? 'under' : 'at most'} ${amount(limit, unit)}`;
  return `${line}   ${target.padEnd(18)}${misses(figure) ? 'MISSED' : 'met'}`;
}

export const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);
export const mean = (values: number[]) => sum(values) / values.length;
export const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];
