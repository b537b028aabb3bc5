import type { GlobalOptions } from './connection.js';
import { shellWord } from './text.js';

/** A command to paste, which reaches the Relatch that these options name. */
export function commandLine({ local, aws, standIns, app, state, name }: GlobalOptions, ...words: string[]): string {
  const flags = Object.entries({ app, state, name }).flatMap(([flag, value]) => (value ? [`--${flag}`, value] : []));
  return [
    'relatch',
    ...(local && words[0] !== 'dev' ? ['--local'] : []),
    ...(aws ? ['--aws'] : []),
    ...(standIns ? ['--stand-ins'] : []),
    ...flags,
    ...words,
  ]
    .map(shellWord)
    .join(' ');
}

/** The functions word their advice for a deployed stack. Pasted as it is, it would miss the local engine. */
export function withLocalFlags(options: GlobalOptions, advice: string): string {
  return advice.replaceAll(
    /\brelatch (?:--name \S+ )?(?=(?:run|runs|show|retry|cancel|mark|resume|backfill) )/g,
    () => `${commandLine({ ...options, local: true })} `,
  );
}
