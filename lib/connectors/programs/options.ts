import * as z from 'zod';
import type { JsonObject } from '../../model/json.js';
import { listingKeys } from '../../model/parsing.js';
import { type ObjectOrTemplate, objectOrTemplate } from '../../model/template/object-option.js';
import { hasTemplate } from '../../model/template/syntax.js';
import { secretsOption, variables } from '../code/secrets.js';
import { CPUS, fargateSize, mostMemoryGb } from './sizes.js';

export const RUN_PYTHON = 'run-python';
export const RUN_PYTHON_ON_LAMBDA = 'run-python-lambda';
export const RUN_SHELL = 'run-shell';
export const DBT_CORE = 'dbt-core';
export const RUN_CONTAINER = 'run-container';

/** What all four kinds take, with each path from the app's working directory. */
export interface ProgramOptions {
  /**
   * Variables for the program. Templates work in them. They are stored with the run, so they must hold no secret.
   * @default none
   */
  environment?: Record<string, string | number | boolean>;
  /**
   * Variables that hold secrets, each named as `NAME` or `NAME.field`.
   * @default none
   */
  secrets?: Record<string, string>;
  /**
   * vCPUs: 0.25, 0.5, 1, 2, 4, 8 or 16.
   * @default 1, or as many as `memoryGb` needs
   */
  cpu?: number;
  /**
   * Rounded up to a size that Fargate has.
   * @default the least that `cpu` allows, which is 2 for one vCPU; on Lambda, 1
   */
  memoryGb?: number;
  /**
   * The image to run in. For all but `runContainer` it must have `python3`, and is not used locally.
   * @default the official Python 3.13
   */
  image?: string;
  project?: string;
  /** The id of the task's `Home`, which its factory works out. */
  home?: string;
}

export interface PythonOptions extends ProgramOptions {
  /** From the project's folder. */
  entry: string;
  project: string;
  /** @default 'main' */
  function?: string;
  /**
   * The function's keyword arguments, with templates in their strings, or one template that gives them all.
   * @default none
   */
  input?: ObjectOrTemplate;
  /**
   * Lambda starts at once, where Fargate takes about a minute, but ends the code after 15 minutes.
   * @default 'fargate'
   */
  runOn?: 'fargate' | 'lambda';
}

export interface ShellOptions extends ProgramOptions {
  /** A script for `bash -e -o pipefail`. Its templates may give dates and ids; pass other values in `environment`. */
  command: string;
}

export interface DbtOptions extends ProgramOptions {
  project: string;
  /**
   * What follows `dbt`, such as `run` or `source freshness`.
   * @default 'build'
   */
  command?: string;
  /**
   * The task fails if this matches nothing.
   * @default everything
   */
  select?: string | readonly string[];
  /** @default nothing */
  exclude?: string | readonly string[];
  /** @default none */
  vars?: JsonObject;
  /** @default the profile's */
  target?: string;
  /** @default false */
  fullRefresh?: boolean;
  /**
   * More arguments, one to each element.
   * @default none
   */
  args?: readonly (string | number)[];
}

export interface ContainerOptions extends ProgramOptions {
  image: string;
  /**
   * One word to each element.
   * @default the image's
   */
  command?: readonly (string | number)[];
}

export const PYTHON_ENTRY_HELP = "give a Python file, such as new URL('./work.py', import.meta.url)";
const PROJECT_HELP = "give a folder, such as new URL('./dbt/', import.meta.url)";
const IMAGE_HELP = "give an image's name, such as 'python:3.13'. It is deployed, so it can hold no template";
const LAMBDA_GB = 10;

const noNul = (text: string) => !text.includes('\0');
const text = (help: string) => z.string(help).refine(noNul, 'a program cannot be given the character NUL');
const path = (help: string) =>
  z
    .string(help)
    .min(1, help)
    .refine((given) => !hasTemplate(given), 'it is shipped at deployment, so it can hold no template');
const words = (help: string) =>
  z
    .array(z.union([text(help), z.number()], help), help)
    .readonly()
    .optional();
const image = z
  .string(IMAGE_HELP)
  .trim()
  .regex(/^\w[^\s{}]*$/, IMAGE_HELP);

const shared = {
  environment: variables(z.union([text(''), z.number(), z.boolean()], 'give text, a number or a boolean')).optional(),
  secrets: secretsOption,
  cpu: z.literal(CPUS, `give a number of vCPUs: ${CPUS.join(', ')}`).optional(),
  memoryGb: z.number('give a number of gigabytes').positive().optional(),
  image: image.optional(),
};

function programSchema<Options extends ProgramOptions>(own: z.ZodRawShape): z.ZodType<Options, Options> {
  const shape = { ...shared, ...own };
  const keys = [...new Set([...Object.keys(own), ...Object.keys(shared), 'role'])];
  const schema: z.ZodType = z.strictObject({ ...shape, home: z.string().optional() }, listingKeys(keys));
  return (schema as z.ZodType<Options, Options>).superRefine((options, context) => {
    for (const [option, message] of problemsWith(options))
      context.addIssue({ code: 'custom', path: [option], message });
  });
}

function* problemsWith(options: ProgramOptions & Pick<PythonOptions, 'runOn'>): Generator<[string, string]> {
  const { environment = {}, secrets = {}, cpu, memoryGb = 0, runOn } = options;
  const doubled = Object.keys(secrets).find((variable) => Object.hasOwn(environment, variable));
  if (doubled) yield ['secrets', `${doubled} is in environment too`];
  if (runOn === 'lambda') {
    if (cpu) yield ['cpu', 'on Lambda it follows from memoryGb'];
    if (options.image) yield ['image', "only runOn: 'fargate' takes one"];
    if (memoryGb > LAMBDA_GB) yield ['memoryGb', `Lambda has at most ${LAMBDA_GB}. Use runOn: 'fargate'`];
  } else if (!fargateSize(options)) {
    yield ['memoryGb', `Fargate has at most ${mostMemoryGb(cpu)}${cpu ? ` with cpu: ${cpu}` : ''}`];
  }
}

export const pythonSchema = programSchema<PythonOptions>({
  entry: path(PYTHON_ENTRY_HELP).regex(/\.py$/, PYTHON_ENTRY_HELP),
  function: z
    .string()
    .trim()
    .regex(/^[\p{ID_Start}_]\p{ID_Continue}*$/u, "give the name of a function in the entry, such as 'load'")
    .optional(),
  input: objectOrTemplate(
    z.record(z.string(), z.json('give JSON: no dates, functions or undefined'), 'give an object of keyword arguments'),
  ).optional(),
  project: path(PROJECT_HELP),
  runOn: z.enum(['fargate', 'lambda']).optional(),
});

export const shellSchema = programSchema<ShellOptions>({
  // A script that was written on Windows ends its lines with a character that bash takes for part of the last word.
  command: text('give the script as text')
    .overwrite((script) => script.replaceAll('\r\n', '\n'))
    .regex(/\S/, 'it is empty'),
  project: path(PROJECT_HELP).optional(),
});

const SELECTION_HELP = "give a selection, such as 'tag:daily', and no flag. An empty one would select everything";
const selection = text(SELECTION_HELP)
  .trim()
  .min(1, SELECTION_HELP)
  .refine((given) => !/(^|\s)-/.test(given), SELECTION_HELP);
const selections = z
  .union([selection, z.array(selection).min(1, SELECTION_HELP).readonly()], SELECTION_HELP)
  .optional();
const COMMAND_HELP = "give a command such as 'run' or 'source freshness'. Flags go in select, vars, target and args";

export const dbtSchema = programSchema<DbtOptions>({
  project: path(PROJECT_HELP),
  command: z
    .string(COMMAND_HELP)
    .trim()
    .overwrite((given) => given.replace(/^dbt\s+/, ''))
    .regex(/^[a-z][a-z-]*(\s+\w[\w.]*)?$/, COMMAND_HELP)
    .optional(),
  select: selections,
  exclude: selections,
  vars: z.record(z.string(), z.json(), 'give an object, not JSON text').optional(),
  target: text('give the name of a target').trim().min(1).optional(),
  fullRefresh: z
    .union([z.boolean(), z.string().refine(hasTemplate)], "give true or false, or a template that ends in '| native'")
    .optional(),
  args: words("give a list of words, such as ['--threads', 8]"),
});

export const containerSchema = programSchema<ContainerOptions>({
  image,
  command: words("give a list of words, such as ['dbt', 'build'] or ['sh', '-c', '…']"),
});
