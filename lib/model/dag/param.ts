import * as z from 'zod';
import { Refusal } from '../errors.js';
import { isPlainData, type Json } from '../json.js';
import { LIMITS } from '../limits.js';
import { parseOrRefuse, strictKeys } from '../parsing.js';
import { isAmongChoices, type ParamRule } from './params.js';
import { limitPassedBy } from './size.js';

export interface ParamOptions {
  /**
   * Its value in a run that is given none.
   * @default it is required
   */
  default?: Json;
  /**
   * The only values that it may have. If its default is a list, they are what that list may hold.
   * @default any value of the default's type
   */
  choices?: readonly Json[];
  /**
   * What it is for, as the web page's form shows it.
   * @default none
   */
  description?: string;
}

/** A class, so that no plain default can be taken for one. */
export class Param {
  constructor(readonly options: ParamOptions) {}
}

/** A value of a dag's `params` that is required, has fixed choices or has a description. */
export function param(options: ParamOptions = {}): Param {
  return new Param(options);
}

const optionsSchema = strictKeys({
  default: z.json().optional(),
  choices: z.array(z.json(), 'give a list of values').min(1, 'give at least one value').optional(),
  description: z.string().trim().max(LIMITS.descriptionLength).optional(),
});

/** A dag's `params` as plain defaults, and the rules of those that were made with `param()`. */
export function splitParams<Given>(params: Given): { defaults: Given; paramRules?: Record<string, ParamRule> } {
  const declared = Object.entries(isPlainData(params) ? params : {}).flatMap(([name, value]) =>
    value instanceof Param ? [{ name, ...checked(name, value.options) }] : [],
  );
  if (declared.length === 0) return { defaults: params };
  return {
    defaults: { ...params, ...Object.fromEntries(declared.map(({ name, usual }) => [name, usual])) },
    paramRules: Object.fromEntries(declared.map(({ name, rule }) => [name, rule])),
  };
}

function checked(name: string, options: ParamOptions): { usual: Json; rule: ParamRule } {
  const subject = `params.${name}`;
  const limitPassed = limitPassedBy({ params: { [name]: options } });
  if (limitPassed) throw new Refusal('LimitExceeded', limitPassed);
  const { default: usual, choices, description } = parseOrRefuse(optionsSchema, options, 'InvalidDag', subject);
  if (usual !== undefined && choices && !isAmongChoices(usual, choices, usual)) {
    throw new Refusal('InvalidDag', `${subject}: its default is not one of its choices.`);
  }
  return { usual: usual ?? null, rule: { isRequired: usual === undefined || undefined, choices, description } };
}

/** For a dag whose runs begin with nobody there to give a value. */
export function checkNoneRequired(subject: string, rules: Record<string, ParamRule> | undefined, option: string): void {
  const [name] = Object.entries(rules ?? {}).find(([, { isRequired }]) => isRequired) ?? [];
  if (name === undefined) return;
  throw new Refusal(
    'InvalidDag',
    `${subject}: params.${name} is required, but its ${option} cannot give it. Give it a default.`,
  );
}
