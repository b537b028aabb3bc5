import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { Refusal } from '../errors.js';
import { isExact, type Json, type JsonObject, jsonBytes, own } from '../json.js';
import { LIMITS } from '../limits.js';
import { excessIn, tooDeep } from './size.js';

export const paramsSchema = z.record(z.string().regex(/^\w[\w-]*$/), z.json());

/** What `param()` adds to a default. */
export interface ParamRule {
  isRequired?: boolean;
  choices?: Json[];
  description?: string;
}

interface DeclaredParams {
  id: string;
  params: JsonObject;
  paramRules?: Record<string, ParamRule>;
}

function typeOf(value: Json): string {
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'a list';
  return typeof value === 'object' ? 'an object' : `a ${typeof value}`;
}

export function checkParamsSize(dag: string, params: JsonObject): void {
  if (jsonBytes(params) > LIMITS.paramsBytes) {
    throw new Refusal('LimitExceeded', `The params of dag "${dag}" are over the limit of ${LIMITS.paramsBytes} bytes.`);
  }
}

/** Refuses what would not arrive as it was typed. `1e999` is read as infinity, which JSON would write as null. */
export function checkParamValues(params: JsonObject): void {
  const excess = excessIn(params, Number.POSITIVE_INFINITY);
  if (excess) throw new Refusal('LimitExceeded', tooDeep(`Param "${excess.key}"`));
  const name = Object.keys(params).find((key) => !isExact(params[key]));
  if (name === undefined) return;
  throw new Refusal(
    'InvalidParams',
    `Param "${name}" has a number that is too large for JSON to hold exactly. Write it in quotes, as a string.`,
  );
}

/** The dag's defaults under the given values. A value has the type of its default, unless that is null. */
export function resolveParams(dag: DeclaredParams, given: JsonObject = {}): JsonObject {
  checkParamValues(given);
  for (const [name, value] of Object.entries(given)) {
    const declared = own(dag.params, name);
    if (declared === undefined) {
      const names = Object.keys(dag.params).join(', ');
      const fix = names ? `Its params are ${names}.` : 'It declares none; add it to `params` with a default.';
      throw new Refusal('InvalidParams', `Dag "${dag.id}" has no param "${name}". ${fix}`);
    }
    if (declared !== null && typeOf(value) !== typeOf(declared)) {
      throw new Refusal(
        'InvalidParams',
        `Param "${name}" of dag "${dag.id}" must be ${typeOf(declared)}, like its default, not ${typeOf(value)}.`,
      );
    }
    const { choices } = own(dag.paramRules ?? {}, name) ?? {};
    if (choices && !isAmongChoices(value, choices, declared)) {
      const listed = choices.map((choice) => JSON.stringify(choice)).join(', ');
      const may = Array.isArray(declared) ? 'may hold only' : 'must be one of';
      throw new Refusal('InvalidParams', `Param "${name}" of dag "${dag.id}" ${may} ${listed}.`);
    }
  }
  const params = { ...dag.params, ...given };
  checkParamsSize(dag.id, params);
  return params;
}

/** A param whose default is null may be null, and one whose default is a list may hold any of the choices. */
export function isAmongChoices(value: Json, choices: readonly Json[], usual: Json): boolean {
  const isChoice = (each: Json) => choices.some((choice) => isDeepStrictEqual(choice, each));
  if (isChoice(value) || (value === null && usual === null)) return true;
  return Array.isArray(usual) && Array.isArray(value) && value.every(isChoice);
}

/** For the params that a run is to have. A start that continues a run need not give them again. */
export function checkRequiredParams({ id, paramRules = {} }: DeclaredParams, params: JsonObject): JsonObject {
  const missing = Object.entries(paramRules).find(
    ([name, rule]) => rule.isRequired && (own(params, name) ?? null) === null,
  );
  if (!missing) return params;
  const [name, { choices, description }] = missing;
  const about = description ? ` (${description})` : '';
  const example = JSON.stringify({ [name]: choices?.[0] ?? '…' });
  throw new Refusal(
    'InvalidParams',
    `Dag "${id}" requires the param "${name}"${about}. Give it in params, as in ${example}.`,
  );
}

/** The names in `wanted` whose value is not the stored one. A param declared since then differs from nothing. */
export function differingParams(stored: JsonObject, wanted: JsonObject, defaults: JsonObject): string[] {
  const current = { ...defaults, ...stored };
  return Object.keys(wanted).filter((name) => !isDeepStrictEqual(own(current, name), wanted[name]));
}
