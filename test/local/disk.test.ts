import { appendFileSync, cpSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { realClock } from '../../lib/local/clock.js';
import { findDamage } from '../../lib/local/disk/damage.js';
import { isWholeTable, readLog } from '../../lib/local/disk/leveldb-files.js';
import { createLevel } from '../../lib/local/dynamo/dynalite.js';
import { Storage } from '../../lib/local/storage.js';
import { seeded } from '../support/random.js';
import { boot, scratch } from './fixture/app.js';

const put = (key, value) => [{ type: 'put', key, value }];
const fileOf = (dir, pattern) =>
  join(
    dir,
    'db',
    readdirSync(join(dir, 'db')).findLast((name) => pattern.test(name)),
  );

/** A folder with one table, and a log of one record for each of `values`. */
async function folderWith(values) {
  const dir = scratch();
  for (const round of ['table', 'log']) {
    const storage = await Storage.open(dir, realClock);
    for (const [index, value] of values.entries())
      await storage.turn((level) => level.batch(put(round + index, value)));
    await storage.close();
  }
  return dir;
}

async function stored(dir) {
  const storage = await Storage.open(dir, realClock);
  const values = [];
  for await (const value of storage.level.values({})) values.push(value);
  await storage.close();
  return values;
}

function flipped(file, bit) {
  const copy = Buffer.from(file);
  copy[bit >> 3] ^= 1 << (bit & 7);
  return copy;
}

/** Puts `instead` before each write that reaches LevelDB's binding. */
function onDiskWrite(instead) {
  const level = createLevel(scratch());
  onTestFinished(() => level.close());
  const prototype = Object.getPrototypeOf(level);
  const write = prototype._batch;
  const spy = vi.spyOn(prototype, '_batch').mockImplementation(function (writes, options) {
    return instead(() => write.call(this, writes, options), options);
  });
  onTestFinished(() => spy.mockRestore());
}

describe('damage', () => {
  const small = [{ intent: 1 }, { intent: 2 }, { intent: 3 }];

  test('every flipped bit of a log is found, in its last record too', async () => {
    const log = readFileSync(fileOf(await folderWith(small), /\.log$/));
    const bits = Array.from({ length: log.length * 8 }, (_, bit) => bit);
    expect(readLog(log)).toHaveLength(3);
    expect(bits.filter((bit) => readLog(flipped(log, bit)))).toEqual([]);
  });

  test('every flipped bit of a table is found, but for the padding that nothing reads', async () => {
    const table = readFileSync(fileOf(await folderWith(small), /\.ldb$/));
    const bits = Array.from({ length: table.length * 8 }, (_, bit) => bit);
    const isPadding = (bit) => bit >> 3 >= table.length - 44 && bit >> 3 < table.length - 8 && table[bit >> 3] === 0;
    // The top bit of the footer's last number draws a zero of the padding into it, which leaves it the same.
    const harmless = table.subarray(0, -8).findLastIndex((byte) => byte !== 0) * 8 + 7;
    expect(isWholeTable(table)).toBe(true);
    expect(bits.filter((bit) => !isPadding(bit) && isWholeTable(flipped(table, bit)))).toEqual([harmless]);
  });

  test('a log that was cut short anywhere, or ends in zeros from there, gives its whole records', async () => {
    const log = readFileSync(fileOf(await folderWith(small), /\.log$/));
    for (let length = 0; length < log.length; length++) {
      const whole = Math.floor(length / (log.length / 3));
      expect(readLog(log.subarray(0, length))).toHaveLength(whole);
      expect(readLog(Buffer.concat([log.subarray(0, length)], 4096))).toHaveLength(whole);
    }
  });

  test('records and tables of many blocks pass, and a flipped bit in any file does not', async () => {
    const random = seeded(1);
    const noise = (length) => Array.from({ length }, () => random.between(0, 35).toString(36)).join('');
    // The first record leaves less than a header of its block, which is then padded.
    const dir = await folderWith([noise(32_735), noise(70_000), 'a'.repeat(9000), noise(10)]);
    expect(findDamage(join(dir, 'db'))).toBeUndefined();
    for (const file of [/\.log$/, /\.ldb$/].map((pattern) => fileOf(dir, pattern))) {
      const whole = readFileSync(file);
      for (let round = 0; round < 25; round++) {
        writeFileSync(file, flipped(whole, random.between(0, (whole.length - 48) * 8)));
        expect(findDamage(join(dir, 'db'))).toMatch(/fails its checksum/);
      }
      writeFileSync(file, whole);
    }
  });

  const flip = (file) => writeFileSync(file, flipped(readFileSync(file), 100));
  test.each(
    [/\.log$/, /\.ldb$/, /^MANIFEST/, /^CURRENT/].flatMap((name) => [flip, rmSync].map((harm) => [name, harm])),
  )('a folder whose %s is harmed (%#) is refused with what to do, and left as it is', async (name, harm) => {
    const stateDir = await folderWith(small);
    harm(fileOf(stateDir, name));
    const before = readdirSync(join(stateDir, 'db'));
    await expect(Storage.open(stateDir, realClock)).rejects.toMatchObject({
      name: 'StateDamaged',
      message: expect.stringContaining('Move the folder aside'),
    });
    expect(readdirSync(join(stateDir, 'db'))).toEqual(before);
  });

  test('a folder whose whole database is gone is not taken for a new one', async () => {
    const stateDir = await folderWith(small);
    await (await Storage.open(stateDir, realClock)).close();
    rmSync(join(stateDir, 'db'), { recursive: true });
    await expect(Storage.open(stateDir, realClock)).rejects.toMatchObject({ name: 'StateDamaged' });
  });

  test('what a kill leaves opens: a torn last write, and half of a table that was being made', async () => {
    const dir = await folderWith(small);
    const [log, table] = [fileOf(dir, /\.log$/), fileOf(dir, /\.ldb$/)];
    truncateSync(log, readFileSync(log).length - 3);
    cpSync(table, join(dir, 'db', '000099.ldb'));
    truncateSync(join(dir, 'db', '000099.ldb'), 20);
    appendFileSync(fileOf(dir, /^MANIFEST/), Buffer.from([1, 2, 3, 4, 50, 0, 1, 2]));
    expect(await stored(dir)).toEqual([...small.slice(0, 2), ...small]);
  });

  test('tables that were merged away are not missed', async () => {
    const dir = await folderWith(small);
    const level = createLevel(join(dir, 'db'));
    await level.compactRange('a', 'z');
    await level.close();
    expect(await stored(dir)).toEqual([...small, ...small]);
  });
});

describe('a write', () => {
  test('and any read that saw it are answered only once it is synced, and writes that wait share a sync', async () => {
    const storage = await Storage.open(scratch(), realClock);
    onTestFinished(() => storage.close());
    const syncs = [];
    onDiskWrite((write, { sync }) => new Promise((done) => syncs.push({ sync, finish: () => done(write()) })));
    const answered = [];
    const turn = (name, work) => storage.turn(work).finally(() => answered.push(name));

    const first = turn('first', (level) => level.batch(put('a', 1)));
    await vi.waitUntil(() => syncs.length === 1);
    const read = turn('read', async (level) => level.getSync('a'));
    const later = ['b', 'c', 'd'].map((key) => turn(key, (level) => level.batch(put(key, 2))));
    const listed = turn('listed', (level) => level.values({ gt: 'c' })[Symbol.asyncIterator]().next());
    await new Promise(setImmediate);
    expect(answered).toEqual([]);

    syncs[0].finish();
    await first;
    await vi.waitUntil(() => syncs.length === 2);
    expect(answered).not.toContain('b');
    syncs[1].finish();
    await Promise.all(later);
    expect([await read, (await listed).value]).toEqual([1, 2]);
    expect(syncs.map(({ sync }) => sync)).toEqual([true, true]);
  });

  test('that fails is not acknowledged and stops the engine, though the disk has room again at once', async () => {
    const stateDir = scratch();
    const { table, engine } = await boot({}, { stateDir });
    const write = (sk) => table.put({ TableName: 'things', Item: { pk: 'p', sk } });
    await write('before');
    let writes = 0;
    onDiskWrite((write) => (writes++ === 0 ? Promise.reject(new Error('No space left on device')) : write()));

    await expect(write('during')).rejects.toThrow(/ECONN|socket hang up/);
    expect(await engine.failed).toMatchObject({ name: 'StateWriteFailed', message: expect.stringMatching(/No space/) });
    await expect(write('after')).rejects.toThrow(/ECONN|socket hang up/);
    await engine.close();
    expect(writes).toBe(1);
    const next = await boot({}, { stateDir });
    expect((await next.table.scan({ TableName: 'things' })).Items).toEqual([{ pk: 'p', sk: 'before' }]);
  });
});
