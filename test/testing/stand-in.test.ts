import { describe, expect, it } from 'vitest';
import { AirbyteStandIn } from '../../lib/testing/airbyte/stand-in.js';
import { startStandIn } from '../connectors/harness.js';

const connectionId = '7c1d6c2e-5b1a-4f0e-9d55-2f6f0c1b9a10';

async function setUp(options = {}) {
  const { vendor, clock } = await startStandIn(AirbyteStandIn, { auth: 'none', ...options });
  const ask = async (path, init) => (await fetch(vendor.credentials.url + path, init)).json();
  const body = JSON.stringify({ connectionId, jobType: 'sync' });
  return { vendor, clock, ask, submit: (signal) => ask('/jobs', { method: 'POST', body, signal }) };
}

describe('a stand-in', () => {
  it('moves its ledger by the clock alone, and never rewrites an ending', async () => {
    const { vendor, clock, submit } = await setUp({ plan: () => ({ seconds: 30, outcome: 'failed' }) });
    await submit();
    const startedAt = clock.now();
    expect(vendor.jobs).toMatchObject([{ id: '1', state: 'running', startedBy: 'client', startedAt }]);
    clock.advance(45);
    vendor.finish('1', 'succeeded');
    expect(vendor.job('1')).toMatchObject({ state: 'failed', endedAt: startedAt + 30_000 });
  });

  it('spoils as many requests as asked, before or after they take effect', async () => {
    const { vendor, submit } = await setUp();
    vendor.fault('submit', { kind: 'reset' }, 2);
    vendor.fault('any', { kind: 'drop' });
    for (const jobs of [0, 0, 1]) {
      await expect(submit()).rejects.toThrow();
      expect(vendor.jobs).toHaveLength(jobs);
    }
    expect((await submit()).jobId).toBe(2);
    expect(vendor.count('submit')).toBe(4);
  });

  it.each([
    ['before', 0],
    ['after', 1],
  ])('carries out a request stalled %s its effect once, though its sender has gone', async (when, jobs) => {
    const { vendor, submit } = await setUp();
    const stall = vendor.fault('submit', { kind: 'stall', when });
    const sender = new AbortController();
    const sent = submit(sender.signal);
    await stall.reached;
    sender.abort();
    await expect(sent).rejects.toThrow();
    expect(vendor.jobs).toHaveLength(jobs);
    await stall.release();
    expect(vendor.jobs).toHaveLength(1);
  });
});

describe("Airbyte's stand-in", () => {
  it('cancels whatever runs on the connection of the id given', async () => {
    const { vendor, ask, submit } = await setUp();
    await submit();
    const newer = vendor.startOther(connectionId);
    expect(await ask('/jobs/1', { method: 'DELETE' })).toMatchObject({ jobId: 1, status: 'succeeded' });
    expect(newer.state).toBe('cancelled');
  });

  it('lists oldest first by default, with a next link that loses the order', async () => {
    const { vendor, ask } = await setUp();
    for (let count = 0; count < 15_000; count++) vendor.startOther(connectionId, {});
    expect((await ask('/jobs')).data[0]).toMatchObject({ jobId: 1, startTime: '2026-03-01T10:15Z' });
    const { data, next } = await ask('/jobs?orderBy=createdAt%7CDESC&limit=1');
    expect(data).toMatchObject([{ jobId: 15_000 }]);
    expect(next).toMatch(/\/jobs\?limit=1&offset=1$/);
    expect((await ask('/jobs?orderBy=createdAt%7Cdesc')).title).toBe('bad-request');
  });
});
