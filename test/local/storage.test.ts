import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { startEngine } from '../../lib/local/engine.js';
import { assembly, boot, machine, machineArn, ours, scratch, work } from './fixture/app.js';

const TableName = 'things';
const Key = (sk: string) => ({ pk: 'p', sk });
const create = (sk: string, more = {}) => ({
  TableName,
  Item: { ...Key(sk), ...more },
  ConditionExpression: 'attribute_not_exists(pk)',
  ReturnValuesOnConditionCheckFailure: 'ALL_OLD' as const,
});
const query = (key: string, value: string, more = {}) => ({
  TableName,
  KeyConditionExpression: `${key} = :value`,
  ExpressionAttributeValues: { ':value': value },
  ...more,
});

describe('the table', () => {
  test('fifty racing transactions have one winner, whom the losers are shown', async () => {
    const { table } = await boot();
    const results = await Promise.allSettled(
      Array.from({ length: 50 }, (_, id) =>
        table.transactWrite({ TransactItems: [{ Put: create(`plan${id}`) }, { Put: create('lock', { id }) }] }),
      ),
    );
    const winner = results.findIndex(({ status }) => status === 'fulfilled');
    expect((await table.query(query('pk', 'p'))).Items).toEqual([{ ...Key('lock'), id: winner }, Key(`plan${winner}`)]);
    expect(results.find(({ status }) => status === 'rejected').reason).toMatchObject({
      name: 'TransactionCanceledException',
      CancellationReasons: [{ Code: 'None' }, { Code: 'ConditionalCheckFailed', Item: { id: { N: `${winner}` } } }],
    });
  });

  test('a ConditionCheck guards a transaction and changes nothing', async () => {
    const { table } = await boot();
    const check = { ConditionCheck: { TableName, Key: Key('a'), ConditionExpression: 'attribute_exists(pk)' } };
    const guarded = (sk: string) => table.transactWrite({ TransactItems: [check, { Put: create(sk) }] });
    await expect(guarded('b')).rejects.toMatchObject({ name: 'TransactionCanceledException' });
    await table.put(create('a'));
    await guarded('b');
    await expect(guarded('a')).rejects.toThrow('multiple operations on one item');
    await expect(table.put(create('a'))).rejects.toMatchObject({ Item: { sk: { S: 'a' } } });
    expect((await table.scan({ TableName })).Count).toBe(2);
  });

  test('a token makes a transaction idempotent for ten minutes', async () => {
    const { table, clock } = await boot();
    const send = (sk: string) => table.transactWrite({ ClientRequestToken: 't', TransactItems: [{ Put: create(sk) }] });
    await send('a');
    await send('a');
    await expect(send('b')).rejects.toMatchObject({ name: 'IdempotentParameterMismatchException' });
    await clock.advance(600_000);
    await expect(send('a')).rejects.toMatchObject({ name: 'TransactionCanceledException' });
  });

  test('an index takes an item that lacks a projected attribute', async () => {
    const { table } = await boot();
    await table.put(create('a', { kind: 'run', other: 1 }));
    const { Items } = await table.query(query('kind', 'run', { IndexName: 'owned' }));
    expect(Items).toEqual([{ ...Key('a'), kind: 'run' }]);
  });

  test("is reached whatever the user's own SDK settings say", async () => {
    vi.stubEnv('AWS_USE_FIPS_ENDPOINT', 'true');
    vi.stubEnv('AWS_USE_DUALSTACK_ENDPOINT', 'true');
    onTestFinished(() => void vi.unstubAllEnvs());
    const { table } = await boot();
    expect((await table.scan({ TableName })).Count).toBe(0);
  });

  test('a sparse index follows its items, and is read in pages in either order', async () => {
    const { table } = await boot();
    for (const sk of ['a', 'b', 'c', 'd']) await table.put(create(sk, { lane: 'open' }));
    await table.update({ TableName, Key: Key('c'), UpdateExpression: 'REMOVE lane' });
    const request = query('lane', 'open', { IndexName: 'open', ScanIndexForward: false, Limit: 2 });
    const first = await table.query(request);
    const second = await table.query({ ...request, ExclusiveStartKey: first.LastEvaluatedKey });
    expect([...first.Items, ...second.Items].map(({ sk }) => sk)).toEqual(['d', 'b', 'a']);
  });

  test('units are counted as DynamoDB bills them', async () => {
    const { table, engine } = await boot();
    const units = () => [engine.counters.writeUnits, engine.counters.readUnits];
    await table.put(create('a', { text: 'x'.repeat(5000) }));
    await table.get({ TableName, Key: Key('a'), ConsistentRead: true });
    expect(units()).toEqual([5, 2]);
    await table.transactWrite({ TransactItems: [{ Put: create('b', { lane: 'open' }) }] });
    await table.query(query('pk', 'nothing'));
    expect(units()).toEqual([8, 2.5]);
  });
});

describe('a state folder', () => {
  test('keeps whole transactions through kill -9, and what was running comes back failed and unannounced', {
    tags: 'long',
  }, async () => {
    const stateDir = scratch();
    const resources = { Main: machine('main', { Pause: { Type: 'Wait', Seconds: 600, End: true } }) };
    const assemblyDir = assembly(resources);
    const script = join(import.meta.dirname, 'fixture/writer.ts');
    const writer = spawn(process.execPath, ['--import', 'tsx', script, assemblyDir, stateDir, machineArn('main')]);
    onTestFinished(() => void writer.kill('SIGKILL'));
    for await (const line of createInterface(writer.stdout)) if (line === '20') break;
    await expect(startEngine({ assemblyDir, stateDir })).rejects.toMatchObject({
      name: 'StateDirInUse',
    });
    writer.kill('SIGKILL');
    await once(writer, 'exit');

    const { table, engine, clock, heard, start } = await boot(resources, { stateDir });
    const { Items } = await table.query(query('pk', 'count'));
    expect(Items.map(({ n }) => n)).toEqual(Array(20).fill(Items[0].n));
    expect(Items[0].n).toBeGreaterThanOrEqual(20);
    expect((await table.query(query('lane', 'open', { IndexName: 'open' }))).Items).toEqual(Items);
    await clock.advance(3_600_000);
    expect([engine.executions(), heard()]).toMatchObject([[{ name: 'victim', status: 'FAILED' }], []]);
    await expect(start({}, 'victim')).rejects.toMatchObject({ name: 'ExecutionAlreadyExists' });
  });

  test('lets the next engine describe an execution that failed, but not redrive it', async () => {
    const stateDir = scratch();
    const states = { One: work([['add', 'one']], { Next: 'Two' }), Two: work([['failUntil', ['two', 2]]]) };
    const before = await boot({ Main: machine('main', states) }, { stateDir });
    const { executionArn } = await before.run();
    await expect(boot({}, { stateDir })).rejects.toMatchObject({ name: 'StateDirInUse' });
    await before.engine.close();
    const after = await boot({ Main: machine('main', states) }, { stateDir });
    expect(await after.describe(executionArn)).toMatchObject({ error: 'NotYet', redriveStatus: 'NOT_REDRIVABLE' });
    await expect(after.sfn.redriveExecution({ executionArn })).rejects.toThrow('Start it again instead');
  });

  test('of another format is refused', async () => {
    const stateDir = scratch();
    writeFileSync(join(stateDir, 'format'), '2');
    await expect(boot({}, { stateDir })).rejects.toThrow('has format 2');
  });
});

describe('a template', () => {
  const state = (Only: object) => ({ Main: machine('main', { Only }) });
  const glue = { Type: 'Task', Resource: 'arn:aws:states:::glue:startJobRun.sync', End: true };

  test.each([
    [{ Odd: ours('AWS::Kinesis::Stream', {}) }, 'AWS::Kinesis::Stream'],
    [state({ Type: 'Pass', Assign: { a: 1 }, End: true }), 'Assign'],
    [state({ Type: 'Succeed', QueryLanguage: 'JSONata' }), 'QueryLanguage'],
    [state({ Type: 'Pass', Next: 'Nowhere' }), 'Nowhere'],
    [state(glue), 'glue:startJobRun'],
    [state({ ...glue, Resource: 'arn:aws:states:::states:startExecution.sync:2' }), 'startExecution.sync'],
    [state({ Type: 'Parallel', Branches: [], End: true }), 'States.Only.Type'],
    [state({ Type: 'Pass', Parameters: { deep: [{ 'a.$': 'States.UUID()' }] }, End: true }), 'a path of names only'],
    [state({ Type: 'Pass', OutputPath: '$.rows[0]', End: true }), 'a path of names only'],
    [state({ Type: 'Pass', ResultPath: '$.a', End: true }), 'ResultPath'],
    [state({ Type: 'Choice', Choices: [{ Variable: '$', IsNull: true, Next: 'Only' }], Default: 'Only' }), 'IsNull'],
    [{ Other: { Type: 'AWS::SNS::Topic', Metadata: { 'relatch:name': 'other' } } }, 'more than one Relatch'],
  ])('that cannot be run is refused (%#)', async (resources, cause) => {
    await expect(boot(resources)).rejects.toMatchObject({
      name: 'TemplateError',
      message: expect.stringContaining(cause),
    });
  });

  test('with a property that the engine would ignore is refused', async () => {
    const assemblyDir = assembly({}, (worker) => Object.assign(worker, { Layers: ['layer'] }));
    await expect(boot({}, { assemblyDir })).rejects.toThrow('Layers');
  });

  test('with a value that only a deployment knows needs an override', async () => {
    const assemblyDir = assembly({ Data: { Type: 'AWS::S3::Bucket' } }, (worker) => {
      worker.Environment.Variables.PLACE = { 'Fn::Join': ['', ['s3://', { Ref: 'Data' }]] };
    });
    await expect(boot({}, { assemblyDir })).rejects.toMatchObject({ name: 'UnresolvedVariable', variable: 'PLACE' });
    const { invoke } = await boot({}, { assemblyDir, environment: (name) => ({ PLACE: 'here' })[name] });
    expect(await invoke([['env', 'PLACE']])).toEqual(['here']);
  });

  test("may hold the user's own resources, whose machines run if they can", async () => {
    const { engine, run, sfn } = await boot({
      Main: { ...machine('main', { Done: { Type: 'Succeed' } }), Metadata: {} },
      Etl: { ...machine('etl', { glue }), Metadata: {} },
    });
    expect(engine.notRun.map(({ type }) => type)).toEqual(['AWS::S3::Bucket', 'AWS::StepFunctions::StateMachine']);
    expect((await run()).status).toBe('SUCCEEDED');
    await expect(sfn.startExecution({ stateMachineArn: machineArn('etl') })).rejects.toThrow('glue:startJobRun');
  });
});
