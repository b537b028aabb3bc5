import { isDeepStrictEqual } from 'node:util';
import { Refusal } from '../errors.js';
import { type Json, type JsonObject, jsonBytes, own } from '../json.js';
import { LIMITS } from '../limits.js';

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

/** The dag's defaults under the given values. A value has the type of its default, unless that is null. */
export function resolveParams(dag: { id: string; params: JsonObject }, given: JsonObject = {}): JsonObject {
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
    if (Number.isInteger(value) && !Number.isSafeInteger(value)) {
      throw new Refusal(
        'InvalidParams',
        `Param "${name}" of dag "${dag.id}" is too large for a JSON number to hold exactly. Declare it as a string.`,
      );
    }
  }
  const params = { ...dag.params, ...given };
  checkParamsSize(dag.id, params);
  return params;
}

/** The names in `wanted` whose value is not the stored one. A param declared since then differs from nothing. */
export function differingParams(stored: JsonObject, wanted: JsonObject, defaults: JsonObject): string[] {
  const current = { ...defaults, ...stored };
  return Object.keys(wanted).filter((name) => !isDeepStrictEqual(own(current, name), wanted[name]));
}
