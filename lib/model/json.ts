/** Any value that survives `JSON.stringify`. */
export type Json = string | number | boolean | null | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

/** The size of a value as UTF-8 JSON, which is how AWS measures payloads. */
export function jsonBytes(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value) ?? '');
}

/** Reads a key chosen by a user, so that a name such as `constructor` finds nothing inherited. */
export function own<T>(record: Readonly<Record<string, T>>, key: string): T | undefined {
  return Object.hasOwn(record, key) ? record[key] : undefined;
}

/** A list or a plain object, as opposed to a scalar or an instance such as a date or a CDK construct. */
export function isPlainData(value: unknown): value is object {
  if (typeof value !== 'object' || value === null) return false;
  return Array.isArray(value) || [Object.prototype, null].includes(Object.getPrototypeOf(value));
}

/** Every string in plain data, its keys included. */
export function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return isPlainData(value) ? Object.entries(value).flatMap(([key, child]) => [key, ...textsIn(child)]) : [];
}

/** False if it holds a number beyond ±2^53, which may have been rounded when it was parsed. */
export function isExact(value: unknown): boolean {
  if (typeof value === 'number') return Math.abs(value) <= Number.MAX_SAFE_INTEGER;
  return typeof value !== 'object' || Object.values(value ?? {}).every(isExact);
}
