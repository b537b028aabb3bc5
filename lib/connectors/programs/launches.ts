import { posix } from 'node:path';
import type { Launch } from '../../model/format/launch.js';
import { filledObject } from '../../model/template/object-option.js';
import { renderOptions } from '../../model/template/template.js';
import type { PrepareCall } from '../connector.js';
import { lasting } from '../connector-error.js';
import type { DbtOptions, ProgramOptions, PythonOptions, ShellOptions } from './options.js';

// From a task's options to what the launcher is asked.

type Call = PrepareCall<unknown>;

export function environmentOf({ environment = {} }: ProgramOptions): Record<string, string> {
  return Object.fromEntries(Object.entries(environment).map(([variable, value]) => [variable, String(value)]));
}

function launchOf(kind: Launch['kind'], options: ProgramOptions, { key, timeoutSeconds, for: attempt }: Call): Launch {
  if (!attempt) throw lasting('InvalidOptions', 'The code must be run for a task.');
  const name = posix.basename(options.project ?? '.');
  const projectName = /^\.+$/.test(name) ? 'project' : name;
  return {
    kind,
    key,
    for: attempt,
    timeoutSeconds,
    projectName,
    environment: environmentOf(options),
    secrets: options.secrets,
  };
}

const DATES = ['ds', 'logical_date', 'data_interval_start', 'data_interval_end'];

export function pythonLaunch(options: PythonOptions, call: Call): Launch {
  const launch = launchOf('python', options, call);
  const { dag, task, runId = '', attempt } = launch.for;
  const templates = Object.fromEntries(DATES.map((name) => [name, `{{ ${name} }}`]));
  const dates = call.values && renderOptions(templates, {}, { ...call.values, vars: {} });
  return {
    ...launch,
    entry: options.entry,
    function: options.function ?? 'main',
    input: filledObject('input', options.input) ?? {},
    context: { dag, task, run_id: runId, ...dates, params: call.values?.params ?? {}, attempt, key: launch.key },
  };
}

export function shellLaunch(options: ShellOptions, call: Call): Launch {
  return { ...launchOf('shell', options, call), command: options.command };
}

export function dbtLaunch(options: DbtOptions, call: Call): Launch {
  const { command = 'build', select, exclude, vars, target, fullRefresh, args = [] } = options;
  if (typeof fullRefresh === 'string') throw lasting('InvalidOptions', 'fullRefresh must come to true or false.');
  const words = [
    ...command.split(/\s+/),
    ...(select ? ['--select', select].flat() : []),
    ...(exclude ? ['--exclude', exclude].flat() : []),
    ...(vars ? [`--vars=${JSON.stringify(vars)}`] : []),
    ...(target ? [`--target=${target}`] : []),
    ...(fullRefresh ? ['--full-refresh'] : []),
    ...args.map(String),
  ];
  return { ...launchOf('dbt', options, call), args: words };
}
