import { type App, Stack } from 'aws-cdk-lib';
import { SubnetType, Vpc } from 'aws-cdk-lib/aws-ec2';
import { Key } from 'aws-cdk-lib/aws-kms';
import { Bucket } from 'aws-cdk-lib/aws-s3';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { DefinitionBody, StateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import {
  airbyteSync,
  awsEvent,
  dag,
  databricksRunNow,
  dbtCore,
  postgresSql,
  Relatch,
  runCode,
  runContainer,
  runPython,
  runShell,
  s3Object,
  snowflakeSql,
  stepFunction,
} from '../../lib/index.js';

// The app that the outside judges look at. The CDK's command line runs it too, so it does not import vitest.

/** Waits for its input's `seconds`, and gives its input back. */
export function userMachine(stack: Stack) {
  const definition = { StartAt: 'Work', States: { Work: { Type: 'Wait', SecondsPath: '$.seconds', End: true } } };
  return new StateMachine(stack, 'Machine', { definitionBody: DefinitionBody.fromString(JSON.stringify(definition)) });
}

export function secretAndKey(stack: Stack, secretName?: string) {
  const key = new Key(stack, 'Key');
  return { key, secret: new Secret(stack, 'Secret', { secretName, encryptionKey: key }) };
}

const sql = (...after) => snowflakeSql({ sql: 'SELECT 1', after });

export const orders = dag('orders', {
  schedule: '0 6 * * *',
  timeZone: 'Europe/Berlin',
  tasks: {
    load: airbyteSync({ connectionId: '7c1d6c2e-5b1a-4f0e-9d55-2f6f0c1b9a10' }),
    model: snowflakeSql({ sql: "CALL build_orders('{{ ds }}')", after: ['load'] }),
    score: databricksRunNow({ job: '412', after: ['model'] }),
  },
});

/** Its schedule takes two expressions. */
const tangle = dag('tangle', {
  schedule: '0 6 1 * MON',
  tasks: { a: sql(), b: sql(), c: sql('a'), d: sql('a', 'b'), e: sql('c'), f: sql('c'), g: sql('e', 'f', 'd') },
});

const own = dag('own', {
  tasks: {
    work: stepFunction({ stateMachineArn: '{{ vars.machine }}', input: { bucket: '{{ vars.bucket }}' } }),
    code: runCode({ entry: new URL('../e2e/code/told-entry.ts', import.meta.url) }),
    sql: postgresSql({ sql: 'SELECT 1' }),
  },
});

/** Moto runs no custom resource, which is how a bucket's events are turned on. */
const onEvents = (bucket, onMoto) =>
  dag('uploads', {
    startOn: [s3Object({ bucket, prefix: 'in/', enableEvents: !onMoto }), awsEvent({ pattern: { source: ['shop'] } })],
    tasks: { load: snowflakeSql({ sql: 'CALL load({{ item }})', forEach: '{{ event.detail.files }}' }) },
  });

const project = new URL('../faults/vendors/programs-project/', import.meta.url);
const entry = new URL('work.py', project);

export const programs = dag('programs', {
  tasks: {
    python: runPython({ entry, secrets: { TOKEN: 'vendor.token', WHOLE: 'other' } }),
    quick: runPython({ entry, runOn: 'lambda', secrets: { TOKEN: 'vendor.token' } }),
    shell: runShell({ command: 'echo {{ ds }}' }),
    models: dbtCore({ project }),
    image: runContainer({ image: 'example.com/team/work:1', secrets: { TOKEN: 'vendor.token' } }),
  },
});

/** A Relatch with every default, and one with every option, whose secret, key and topic are in another stack. */
export function fullApp(app: App) {
  // Moto's CloudFormation makes no secrets, and forgets the exports of a stack that a change set made.
  const onMoto = app.node.tryGetContext('moto') !== undefined;
  const plain = new Stack(app, 'Plain');
  const full = new Stack(app, 'Full');
  const shared = onMoto ? full : new Stack(app, 'Shared');
  const { key, secret } = secretAndKey(shared);
  const bucket = new Bucket(full, 'Bucket');
  const relatches = [
    new Relatch(plain, 'Relatch', { dags: [orders, tangle] }),
    new Relatch(full, 'Relatch', {
      name: 'full',
      dags: [orders, own, onEvents(bucket, onMoto)],
      startPaused: true,
      setRecursiveLoop: false,
      credentials: { snowflake: onMoto ? 'team/snowflake' : secret, airbyte: 'team/airbyte' },
      vars: { machine: userMachine(full).stateMachineArn, bucket: bucket.bucketName },
      alertTopic: new Topic(shared, 'Topic', { enforceSSL: true, masterKey: key }),
      vpc: new Vpc(full, 'Vpc', {
        subnetConfiguration: [{ name: 'private', subnetType: SubnetType.PRIVATE_ISOLATED }],
        restrictDefaultSecurityGroup: false,
      }),
    }),
  ];
  const web = { issuer: 'https://accounts.google.com', viewers: ['@example.com'] };
  new Relatch(new Stack(app, 'Hosted'), 'Relatch', { name: 'hosted', dags: [orders], web, setRecursiveLoop: false });
  new Relatch(new Stack(app, 'Programs'), 'Relatch', { name: 'programs', dags: [programs], setRecursiveLoop: false });
  return { plain, shared, full, relatches };
}
