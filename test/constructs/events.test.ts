import { App, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { Match } from 'aws-cdk-lib/aws-events';
import { Bucket, type CfnBucket, EventType } from 'aws-cdk-lib/aws-s3';
import { SqsDestination } from 'aws-cdk-lib/aws-s3-notifications';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { expect, test } from 'vitest';
import { awsEvent, dag, noop, param, Relatch, s3Object } from '../../lib/index.js';
import { runDag } from '../../lib/testing/index.js';
import { fileApp } from '../support/apps.js';

const tasks = { only: noop() };
const notify = (bucket) =>
  bucket.addEventNotification(EventType.OBJECT_REMOVED, new SqsDestination(new Queue(bucket.stack, 'Queue')));

function synthesized(sourcesIn, afterwards = (_stack) => {}) {
  const stack = new Stack(fileApp(), 'Test', { env: { account: '123456789012', region: 'eu-west-1' } });
  new Relatch(stack, 'Relatch', { dags: [dag('d', { startOn: sourcesIn(stack), tasks })] });
  afterwards(stack);
  const propertiesOf = (type) =>
    Object.values(Template.fromStack(stack).findResources(type)).map(({ Properties }) => Properties);
  const rules = propertiesOf('AWS::Events::Rule').filter(({ Name }) => Name?.startsWith('relatch-on-'));
  return {
    rules,
    notifications: propertiesOf('Custom::S3BucketNotifications'),
    policies: JSON.stringify(propertiesOf('AWS::IAM::Policy')),
  };
}

test.each([
  ['a construct', (stack) => new Bucket(stack, 'Lake'), { Ref: expect.stringMatching(/^Lake/) }],
  ['a named construct', (stack) => new Bucket(stack, 'Lake', { bucketName: 'lake' }), 'lake'],
  ['an imported one', (stack) => Bucket.fromBucketName(stack, 'Lake', 'lake'), 'lake'],
  ['an ARN', () => ' arn:aws:s3:::lake\n', 'lake'],
])("turns on the events of %s by merging into the bucket's notifications", (_, bucketIn, name) => {
  const { notifications, policies, rules } = synthesized((stack) => {
    const bucket = bucketIn(stack);
    return [s3Object({ bucket, prefix: 'in/day=1/' }), s3Object({ bucket, suffix: '.csv' })];
  });
  expect(notifications).toMatchObject([
    { Managed: false, NotificationConfiguration: { EventBridgeConfiguration: {} } },
  ]);
  expect(policies).toContain('s3:GetBucketNotification');
  expect(rules[0].EventPattern.detail.bucket).toEqual({ name: [name] });
  expect(rules.map(({ EventPattern }) => EventPattern.detail.object)).toEqual([
    { key: [{ prefix: 'in/day' }] },
    undefined,
  ]);
});

test.each(['before', 'after'])('keeps the notifications that the app declares %s it', (when) => {
  const { notifications } = synthesized(
    (stack) => {
      const bucket = new Bucket(stack, 'Lake');
      if (when === 'before') notify(bucket);
      return [s3Object({ bucket })];
    },
    (stack) => when === 'after' && notify(stack.node.findChild('Lake')),
  );
  expect(notifications).toMatchObject([
    { Managed: true, NotificationConfiguration: { EventBridgeConfiguration: {}, QueueConfigurations: [{}] } },
  ]);
});

function withOwnConfiguration(stack) {
  const bucket = new Bucket(stack, 'Lake');
  (bucket.node.defaultChild as CfnBucket).notificationConfiguration = { queueConfigurations: [] };
  return bucket;
}

test.each([
  [(stack) => s3Object({ bucket: withOwnConfiguration(stack) }), /Add eventBridgeConfiguration/],
  [
    (stack) =>
      s3Object({ bucket: Bucket.fromBucketAttributes(stack, 'B', { bucketName: 'far', region: 'us-east-1' }) }),
    /is in us-east-1/,
  ],
  [() => s3Object({ bucket: 's3://lake/in' }), /Dag "d", startOn: s3Object: bucket: give a bucket/],
  [() => s3Object({ bucket: 'lake', prefix: '/in' }), /begins with "\/"/],
  [() => s3Object({ bucket: 'lake', suffix: '*.csv' }), /takes no wildcard/],
  [() => awsEvent({ pattern: { source: 'shop' } }), /pattern.source: give a list/],
  [() => awsEvent({ pattern: { detail: { a: [{ regex: 'x' }] } } }), /pattern.detail.a: EventBridge has no matcher/],
  [() => awsEvent({ pattern: {} }), /at least one field/],
  [() => awsEvent({ pattern: { source: ['x'.repeat(2100)] } }), /limit of 2048/],
  [() => awsEvent({ pattern: { source: ['x'] }, key: '{{ ds }}' }), /reads only the event/],
  [() => 's3://lake', /give a list such as/],
])('refuses source %#', (sourceIn, message) => {
  expect(() => synthesized((stack) => [sourceIn(stack)])).toThrow(message);
});

test('refuses an event that cannot be there, and a param that no event gives', () => {
  expect(() => dag('d', { tasks: { a: noop({ when: '{{ event.isOn }}' }) } })).toThrow('the dag has no startOn');
  expect(() => dag('d', { startOn: [s3Object({ bucket: 'lake' })], params: { a: param() }, tasks })).toThrow(
    'its startOn cannot give it',
  );
});

test("runDag takes an event, for sources that hold another app's constructs", async () => {
  const bucket = new Bucket(new Stack(new App({ autoSynth: false }), 'Other'), 'Lake');
  const pattern = { source: Match.prefix('aws.gl'), detail: { name: [bucket.bucketName] } };
  const made = dag('d', {
    startOn: [s3Object({ bucket }), awsEvent({ pattern })],
    tasks: { only: noop({ when: '{{ event | length | gt(1) }}' }) },
  });

  expect(await runDag(made, { event: { bucket: 'lake', key: 'a+b' } })).toMatchObject({
    state: 'succeeded',
    event: { key: 'a+b' },
  });
  expect((await runDag(made, { event: { source: 'aws.glue', detail: { name: 'any' } } })).tasks.only.state).toBe(
    'succeeded',
  );
  await expect(runDag(made, { event: { source: 'shop', detail: { name: 'any' } } })).rejects.toThrow('matches nothing');
});
