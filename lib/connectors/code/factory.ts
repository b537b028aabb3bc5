import { relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { declareVendor } from '../../model/dag/defaults.js';
import type { Task } from '../../model/dag/task.js';
import { isPlainData } from '../../model/json.js';
import type { TaskFactory } from '../connector.js';
import { secretName, secretsOption } from './secrets.js';

// What the task factories for the user's own code share.

declareVendor('code');

type Options = Record<string, unknown>;
const MERGED = ['environment', 'secrets'];

/** A path from the working directory, so that what is deployed does not depend on where the project is checked out. */
export function pathOf(given: unknown): unknown {
  const text = given instanceof URL || typeof given === 'string' ? String(given).trim() : '';
  if (!text) return given;
  const path = text.startsWith('file:') ? fileURLToPath(text) : resolve(text);
  return relative(process.cwd(), path).replaceAll('\\', '/') || '.';
}

/**
 * A factory whose tasks take a dag's `defaults.code`. These can change what kind of job a task is, so the task is made
 * anew with them. `takes` names the options that a task with these options can have from there.
 */
export function withCodeDefaults<Given>(
  make: (options: Options) => Task,
  takes: (options: Options) => string[],
): TaskFactory<Given> {
  const withSecrets = (options: Options): Task => {
    const references = Object.values(secretsOption.safeParse(options.secrets).data ?? {});
    return { ...make(options), secrets: [...new Set(references.map(secretName))] };
  };
  return (given) => {
    const own = Object.fromEntries(Object.entries(given ?? {}).filter(([, value]) => value !== undefined));
    const takenKeys = (defaults: Options) => takes({ ...defaults, ...own }).filter((key) => key in defaults);
    const apply = (defaults: Options) => {
      const taken = takenKeys(defaults).map((key) => [key, under(own[key], defaults[key], MERGED.includes(key))]);
      // A group has since put full ids in the task's `after`.
      const { after: _asWritten, ...made } = withSecrets({ ...own, ...Object.fromEntries(taken) });
      return made;
    };
    return { ...withSecrets(own), defaultsKey: 'code', vendorDefaults: { takenKeys, apply } } as Task<never>;
  };
}

function under(own: unknown, usual: unknown, merges: boolean): unknown {
  return merges && isPlainData(own) && isPlainData(usual) ? { ...usual, ...own } : (own ?? usual);
}
