import type { Json, JsonObject } from './json.js';

/** A request's fields, one to a line. Text has no quotes or escapes, so that SQL can be pasted into a worksheet. */
export function fieldsText(value: Json): string {
  return hasFields(value) ? Object.entries(value).map(fieldText).join('\n') : JSON.stringify(value, null, 2);
}

function fieldText([name, field]: [string, Json]): string {
  const text = typeof field === 'string' ? field.trimEnd() : fieldsText(field);
  return hasFields(field) || text.includes('\n') ? `${name}:\n${text.replace(/^/gm, '  ')}` : `${name}: ${text}`;
}

function hasFields(value: Json): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && Object.keys(value).length > 0;
}
