// As much of Postgres's wire protocol as the stand-in speaks.

const int = (value: number, bytes: 2 | 4) => {
  const buffer = Buffer.alloc(bytes);
  buffer.writeIntBE(value, 0, bytes);
  return buffer;
};
const cString = (text: string) => Buffer.from(`${text}\0`);

function message(type: string, ...parts: Buffer[]): Buffer {
  const body = Buffer.concat(parts);
  return Buffer.concat([Buffer.from(type), int(body.length + 4, 4), body]);
}

const READY = message('Z', Buffer.from('I'));
export const SIGNED_IN = Buffer.concat([message('R', int(0, 4)), READY]);

const TEXT_TYPE = 25;

export type Row = Record<string, string | number | boolean | null>;

/** Every column is of the type text. */
export function result(rows: readonly Row[] = []): Buffer {
  const names = Object.keys(rows[0] ?? {});
  const column = (name: string) => [cString(name), Buffer.alloc(6), int(TEXT_TYPE, 4), Buffer.alloc(8)];
  const cell = (value: Row[string] = null) =>
    value === null ? [int(-1, 4)] : [int(Buffer.byteLength(`${value}`), 4), Buffer.from(`${value}`)];
  return Buffer.concat([
    message('T', int(names.length, 2), ...names.flatMap(column)),
    ...rows.map((row) => message('D', int(names.length, 2), ...names.flatMap((name) => cell(row[name])))),
    message('C', cString(`SELECT ${rows.length}`)),
    READY,
  ]);
}

export function failure(code: string, text: string): Buffer {
  return Buffer.concat([message('E', ...['SERROR', `C${code}`, `M${text}`, ''].map(cString)), READY]);
}

export type Sent = { is: 'startup' | 'goodbye' | 'waiting' } | { is: 'own' | 'statement'; sql: string };

/** Relatch sends its own statements as simple queries, and each of the user's as a Parse with what follows it. */
export function readSent(data: Buffer): Sent {
  const sqlFrom = (start: number) => data.toString('utf8', start, data.indexOf(0, start));
  const type = data.toString('latin1', 0, 1);
  if (type === 'Q') return { is: 'own', sql: sqlFrom(5) };
  if (type === 'P') return { is: 'statement', sql: sqlFrom(6) };
  if (type === 'X') return { is: 'goodbye' };
  return { is: type === '' ? 'waiting' : 'startup' };
}
