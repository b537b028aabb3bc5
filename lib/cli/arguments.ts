import { InvalidArgumentError } from 'commander';
import { checkParamValues } from '../model/dag/params.js';
import { errorInfo, Refusal } from '../model/errors.js';
import { jsonObject } from '../model/format/records.js';
import type { JsonObject } from '../model/json.js';

export function paramsArgument(text: string): JsonObject {
  const params = objectIn(text.trim());
  checkParamValues(params);
  return params;
}

const TYPING_MISTAKES: [RegExp, string][] = [
  [/[“”‘’]/, 'it has curly quotes'],
  [
    /^'?\{\s*[\w-]+\s*:/,
    `its names have no double quotes; cmd.exe and Windows PowerShell drop them unless each is written \\"`,
  ],
  [/^'/, 'it is still in single quotes, which cmd.exe does not remove'],
  [/^\{\s*'/, 'it has single quotes, as Python writes them'],
];

function objectIn(text: string): JsonObject {
  try {
    const parsed = jsonObject.safeParse(JSON.parse(text));
    if (parsed.success) return parsed.data;
  } catch (error) {
    const cause = TYPING_MISTAKES.find(([pattern]) => pattern.test(text))?.[1] ?? errorInfo(error).message;
    throw paramsRefusal(`is not JSON (${cause})`);
  }
  throw paramsRefusal('is not a JSON object');
}

function paramsRefusal(problem: string): Refusal {
  return new Refusal('InvalidParams', `--params ${problem}. Write it like this: --params '{"region": "emea"}'`);
}

/** A blank value is usually a shell variable that was never set, so it does not mean the default. */
export function nonBlank(text: string): string {
  if (text.trim()) return text.trim();
  throw new InvalidArgumentError('It is blank.');
}

export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    const number = /^\s*\d+\s*$/.test(text) ? Number(text) : Number.NaN;
    if (number >= least && number <= most) return number;
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

/** A repeatable option, each of whose values may be a list with commas. No task's id has one. */
export function collectIds(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',').map((id) => id.trim())];
}
