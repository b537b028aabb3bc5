import { isRefusalName, Refusal } from '../../model/errors.js';
import { CommandError } from '../errors.js';
import { ownPackage } from '../own-package.js';
import { indented } from '../text.js';

/** Node's account of where it threw, when that is inside Node or a library: a place, its source and a caret. */
const LIBRARY_SOURCE = /^(node:|.*[\\/]node_modules[\\/]).*:\d+\n.*\n *\^+\n/m;
/** Stack frames, with the dump of the error's fields that may follow the last. */
const FRAMES = /^ +(at .* \{\n[\s\S]*?^\}|at .*|\.\.\..*\.\.\.)\n/gm;
const THROWN = /^(\w+): ([\s\S]*?)\n +at /gm;
const PLACES = /^ +at (?:.* \()?(?:file:\/\/)?((?!node:)[^()\n]+:\d+):\d+\)?( \{)?$/gm;

/** What a failed app wrote to standard error, without the stack trace. */
export function appFailure(app: string, complaints: string): Refusal | CommandError {
  const place = usersPlace(complaints);
  const where = place ? `\n  in ${place}` : '';
  for (const [, name = '', message] of complaints.matchAll(THROWN)) {
    if (isRefusalName(name)) return new Refusal(name, `${message}${where}`);
  }
  const reason = complaints
    .replace(LIBRARY_SOURCE, '')
    .replaceAll(FRAMES, '')
    .replace(/^Node\.js v.*$/m, '')
    .replaceAll(/\n{2,}/g, '\n')
    .trim();
  return new CommandError('AppFailed', `The app "${app}" failed${reason ? `:\n${indented(reason, 2)}` : '.'}${where}`);
}

function usersPlace(complaints: string): string | undefined {
  const { dir } = ownPackage();
  const isLibrary = (place: string) =>
    place.includes('node_modules') || place.startsWith(`${dir}/lib/`) || place.startsWith(`${dir}/dist/`);
  return Array.from(complaints.matchAll(PLACES), ([, place = '']) => place).find((place) => !isLibrary(place));
}
