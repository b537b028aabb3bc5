import { existsSync, readFileSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { CommandError } from '../errors.js';
import { shellWord } from '../text.js';

const SOURCE_FILE = /\.[cm]?[jt]s$/;
const TYPESCRIPT_FILE = /\.[cm]?ts$/;

/** The shell command that runs an app, which is given as a command or as a JavaScript or TypeScript file. */
export function appCommand(app: string): string {
  if (!SOURCE_FILE.test(app)) return app;
  if (!existsSync(app)) {
    if (/\s/.test(app)) return app;
    throw new CommandError('NoApp', `There is no file ${app} in ${process.cwd()}.`);
  }
  const node = (...flags: string[]) => [process.execPath, ...flags, app].map(shellWord).join(' ');
  if (!TYPESCRIPT_FILE.test(app)) return node();
  // An executable file names its own interpreter.
  if (app.includes('/') && statSync(app).mode & 0o100 && readFileSync(app, 'utf8').startsWith('#!')) return app;

  const tsx = installedBeside(app, 'tsx');
  if (tsx) return node('--import', pathToFileURL(tsx).href);
  const tsNode = installedBeside(app, 'ts-node/register');
  if (tsNode) return node('--require', tsNode);
  throw new CommandError(
    'AppFailed',
    `${app} is TypeScript, and its project has nothing that runs it. Add that with "npm install --save-dev tsx", ` +
      `or give the whole command, as in --app ${shellWord(`node ${app}`)} where Node can run it.`,
  );
}

function installedBeside(file: string, name: string): string | undefined {
  try {
    return createRequire(resolve(file)).resolve(name);
  } catch {
    return undefined;
  }
}
