import { InvalidArgumentError } from 'commander';
import { checkParamValues } from '../model/dag/params.js';
import { errorInfo, Refusal } from '../model/errors.js';
import { jsonObject } from '../model/format/common.js';
import type { JsonObject } from '../model/json.js';

export function paramsArgument(text: string, earlier?: JsonObject): JsonObject {
  if (earlier) throw paramsRefusal('is given twice, and takes all the values in one object');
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
  [/^$/, 'it is blank, as a shell variable is that was never set'],
  [/^```/, 'it is still in its code fence'],
  [/^@|\.json$/i, `it takes the text and not a file's name, so use "$(cat FILE)"`],
  [/^[\w-]+=/, 'it has NAME=VALUE'],
  [
    /[:,[]\s*(?:True|False|None)\s*[,}\]]/,
    "it has Python's True, False or None, which JSON writes as true, false and null",
  ],
  [/[:,[]\s*-?(?:NaN|Infinity)\s*[,}\]]/, 'JSON has no NaN or Infinity'],
  [/,\s*[}\]]/, 'it has a comma after its last value'],
  [/(?:^|\s)\/[/*]/, 'it has a comment'],
  [/"[A-Za-z]:\\[^\\]/, 'each backslash of a Windows path must be written twice'],
  [/[{:,][ \r\n]*\u00a0/, 'it has no-break spaces, as text that was copied from a web page does'],
];

function objectIn(text: string): JsonObject {
  try {
    const parsed = jsonObject.safeParse(JSON.parse(text));
    if (parsed.success) return parsed.data;
  } catch (error) {
    const cause =
      TYPING_MISTAKES.find(([pattern]) => pattern.test(text))?.[1] ?? errorInfo(error).message.replaceAll(/\s+/g, ' ');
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
