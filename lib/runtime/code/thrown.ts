import { readFileSync } from 'node:fs';
import { SourceMap } from 'node:module';
import { inspect } from 'node:util';
import type { ErrorInfo } from '../../model/errors.js';

/** What the code threw. The message ends with the frames that are the code's own, at their places in its sources. */
export function describeThrown(thrown: unknown, bundle: string): ErrorInfo {
  if (!(thrown instanceof Error))
    return { name: 'Error', message: typeof thrown === 'string' ? thrown : inspect(thrown) };
  const frames = String(thrown.stack)
    .split('\n')
    .filter((line) => /^\s+at /.test(line) && line.includes(bundle));
  const cause = thrown.cause instanceof Error ? [`Caused by ${thrown.cause.name}: ${thrown.cause.message}`] : [];
  // A class that extends Error is named "Error" unless it says otherwise.
  const name = String(thrown.name === 'Error' ? thrown.constructor.name || thrown.name : thrown.name);
  return { name, message: [thrown.message, ...cause, ...inSources(frames, bundle)].join('\n') };
}

function inSources(frames: string[], bundle: string): string[] {
  if (frames.length === 0) return [];
  const map = new SourceMap(JSON.parse(readFileSync(`${bundle}.map`, 'utf8')));
  return frames.map((frame) => {
    const [place = '', line, column] = /:(\d+):(\d+)(?=\)?$)/.exec(frame) ?? [];
    const found = map.findEntry(Number(line) - 1, Number(column) - 1);
    if (!('originalSource' in found) || found.originalSource === undefined) return frame;
    return frame.replace(
      bundle + place,
      () => `${found.originalSource}:${found.originalLine + 1}:${found.originalColumn + 1}`,
    );
  });
}
