import { type Command, InvalidArgumentError } from 'commander';
import { nonBlank } from './arguments.js';
import { isStateFolder } from './local/is-state-folder.js';

// An option takes the next word as its value, whatever that word is.

/** With Airflow's words for the same states. */
const STATES = /^(pending|running|succeeded|failed|cancell?ed|skipped|upstream_failed|paused|queued|success)(,|$)/i;

/** A value that may be any text, but is not the next option, which it becomes when the value is left out. */
export function freeText(text: string): string {
  if (/^--[a-z-]+(=|$)/.test(text)) throw new InvalidArgumentError('That is another option, so the value is missing.');
  return nonBlank(text);
}

export function stateFolder(text: string): string {
  const path = freeText(text);
  if (!STATES.test(path) || isStateFolder(path)) return path;
  throw new InvalidArgumentError(
    `To list runs by their state, use: runs --status ${path}. For a state folder of that name, write ./${path}.`,
  );
}

/** Explains a command line that lacks its command because an option took it. */
export function swallowedCommand(program: Command): string | undefined {
  const isCommand = (word: unknown) => program.commands.some((command) => command.name() === word);
  if (isCommand(program.args[0])) return undefined;
  const [option, word] = Object.entries(program.opts()).find(([, value]) => isCommand(value)) ?? [];
  return option && `--${option} took "${word}" as its value, which leaves no command. Give --${option} a value.`;
}
