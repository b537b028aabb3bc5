import { mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { SubnetType, Vpc } from 'aws-cdk-lib/aws-ec2';
import { Repository } from 'aws-cdk-lib/aws-ecr';
import { Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { describe, expect, onTestFinished, test } from 'vitest';
import { dag, dbtCore, noop, Relatch, runCode, runContainer, runPython, runShell } from '../../lib/index.js';
import { loadDeployment } from '../../lib/local/template/deployment.js';
import { synthesize } from '../../lib/testing/stack.js';
import { resourcesOf, testApp } from '../support/apps.js';
import { programs } from '../support/full-app.js';
import { verdictOn } from '../support/iam.js';
import { assembly } from '../support/world.js';

const project = new URL('../faults/vendors/programs-project/', import.meta.url);
const entry = new URL('work.py', project);
const one = (work, more?) => dag('one', { tasks: { work }, ...more });
const load = (folder) => loadDeployment(folder, undefined, () => undefined);
const deployed = { ...load(assembly({ dags: [programs] })), account: '123456789012' };
const ofType = (type) => deployed.resources.filter((each) => each.type === `AWS::${type}`);

function templateOf(props) {
  const stack = new Stack(testApp(), 'Test');
  new Relatch(stack, 'Relatch', props(stack));
  return Template.fromStack(stack).toJSON();
}

test('a network costs nothing while idle, and none is made unless a task needs one', () => {
  expect(ofType('EC2::Subnet')).toHaveLength(2);
  expect(['EC2::NatGateway', 'EC2::EIP', 'EC2::VPCEndpoint'].flatMap(ofType)).toEqual([]);
  const template = templateOf(() => ({ dags: [one(runPython({ entry, runOn: 'lambda' }))] }));
  expect(Object.values(template.Resources).filter(({ Type }) => /::(EC2|ECS)::/.test(Type))).toEqual([]);
});

test("tasks run in the user's network, under the user's role and in an image that only a deployment names", () => {
  const template = templateOf((stack) => {
    const role = new Role(stack, 'Own', { assumedBy: new ServicePrincipal('ecs-tasks.amazonaws.com') });
    const image = new Repository(stack, 'Images').repositoryUriForTag('v1');
    const vpc = new Vpc(stack, 'Vpc', {
      subnetConfiguration: [{ name: 'private', subnetType: SubnetType.PRIVATE_ISOLATED }],
    });
    return {
      vpc,
      dags: [
        dag('one', { tasks: { a: runPython({ entry, role, image }), b: runPython({ entry, role, image, cpu: 4 }) } }),
      ],
    };
  });

  expect(resourcesOf(template, 'EC2::VPC')).toHaveLength(1);
  expect(
    resourcesOf(template, 'ECS::TaskDefinition').map(({ Properties }) =>
      JSON.stringify([Properties.TaskRoleArn, Properties.ContainerDefinitions[0].Image]),
    ),
  ).toEqual([expect.stringMatching(/"Own.*Images.*:v1/)]);
  const job = resourcesOf(template, 'Lambda::Function').find(
    ({ Properties }) => Properties.FunctionName === 'relatch-job',
  );
  expect(JSON.stringify(job.Properties.Environment.Variables.RELATCH_NETWORK)).not.toContain('public');
});

test('a definition has only the secrets of its own tasks', () => {
  const secrets = ofType('ECS::TaskDefinition').map(
    ({ properties }) => properties.ContainerDefinitions[0].Secrets ?? [],
  );
  const arn = 'arn:aws:secretsmanager:us-east-1:123456789012:secret:relatch/credentials';
  const token = { Name: 'TOKEN', ValueFrom: `${arn}/vendor:token::` };
  expect(secrets).toEqual([[token, { Name: 'WHOLE', ValueFrom: `${arn}/other` }], [], [], [token]]);
});

describe('IAM', () => {
  const principal = (name) => ofType('IAM::Role').find(({ logicalId }) => logicalId.includes(name)).logicalId;
  const role = (name) => ofType('IAM::Role').find(({ logicalId }) => logicalId.includes(name)).arn;
  const secret = (name) => `arn:aws:secretsmanager:us-east-1:123456789012:secret:relatch/credentials/${name}-AbCdEf`;
  const stream = (name) =>
    ofType('Logs::LogGroup')
      .find(({ logicalId }) => logicalId.includes(name))
      .arn.replace(/\*$/, 'log-stream:any');
  const [{ arn: table }] = ofType('DynamoDB::Table');
  const item = (pk) => ({ 'dynamodb:LeadingKeys': [pk] });
  const toEcs = { 'iam:PassedToService': 'ecs-tasks.amazonaws.com' };
  const { Environment } = ofType('ECS::TaskDefinition')[0].properties.ContainerDefinitions[0];
  const variable = (name) => Environment.find(({ Name }) => Name === name).Value;
  const asset = (key) => `arn:aws:s3:::${variable('RELATCH_ASSETS')}/${key}`;

  test.each([
    ['CodeRole', 'dynamodb:PutItem', table, item('code#key'), true],
    ['CodeRole', 'dynamodb:GetItem', table, item('tasks#programs#run'), false],
    ['CodeRole', 'dynamodb:GetItem', table, item('output#id'), false],
    ['CodeRole', 'dynamodb:Query', table, item('code#key'), false],
    ['CodeRole', 'secretsmanager:GetSecretValue', secret('vendor'), undefined, false],
    ['CodeRole', 'logs:GetLogEvents', stream('Fargate'), undefined, false],
    ['CodeRole', 's3:GetObject', asset(variable('RELATCH_LAUNCHER')), undefined, true],
    ['CodeRole', 's3:GetObject', asset(variable('RELATCH_PROJECT')), undefined, true],
    ['CodeRole', 's3:GetObject', asset('another.zip'), undefined, false],
    ['ExecutionRole', 'secretsmanager:GetSecretValue', secret('vendor'), undefined, true],
    ['ExecutionRole', 'secretsmanager:GetSecretValue', secret('snowflake'), undefined, false],
    ['ExecutionRole', 'logs:PutLogEvents', stream('Fargate'), undefined, true],
    ['JobRole', 'iam:PassRole', role('CodeRole'), toEcs, true],
    ['JobRole', 'iam:PassRole', role('ExecutionRole'), toEcs, true],
    ['JobRole', 'iam:PassRole', role('ControlRole'), toEcs, false],
    ['JobRole', 'logs:GetLogEvents', stream('Fargate'), undefined, true],
    ['JobRole', 'logs:GetLogEvents', stream('Runner'), undefined, true],
    ['JobRole', 'logs:GetLogEvents', stream('Functions'), undefined, false],
  ])('%s, %s on %s, %j: %s', async (name, action, resource, context, isAllowed) => {
    const verdict = await verdictOn({ principal: principal(name), action, resource, context }, deployed);
    expect(verdict).toBe(isAllowed ? 'Allowed' : 'ImplicitlyDenied');
  });
});

test('secrets, history and virtual environments are never shipped', () => {
  const folder = mkdtempSync(join(tmpdir(), 'relatch-project-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const shipped = ['dbt_project.yml', 'environment.py', 'models/target/a.sql', 'work.py'];
  const left = [
    '.env',
    '.env.prod',
    'deep/prod.env',
    '.git/config',
    '.venv/pyvenv.cfg',
    'myenv/pyvenv.cfg',
    'myenv/lib/a.py',
    'conda/conda-meta/history',
    'conda/bin/a',
    '__pycache__/a.pyc',
    'target/manifest.json',
    'state/relatch.lock',
    'state/db/a',
  ];
  for (const file of [...shipped, ...left]) {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    writeFileSync(join(folder, file), '');
  }
  symlinkSync('.env', join(folder, 'settings'));
  symlinkSync('.', join(folder, 'loop'));
  symlinkSync('nowhere', join(folder, 'broken'));

  const out = synthesize({ dags: [one(runPython({ entry: join(folder, 'work.py') }))] });
  onTestFinished(() => rmSync(out, { recursive: true }));

  const [{ projectDir }] = load(out).taskDefinitions;
  expect(
    readdirSync(projectDir, { recursive: true })
      .filter((path) => path.includes('.'))
      .sort(),
  ).toEqual(shipped);
  expect(readdirSync(projectDir)).toHaveLength(4);
});

test("defaults.code goes under each task's own options, as far as its kind takes them", () => {
  const code = {
    runOn: 'lambda',
    cpu: 2,
    environment: { A: 'usual', B: 'usual' },
    secrets: { T: 'vendor' },
    retries: 3,
  };
  const { tasks } = dag('one', {
    defaults: { code },
    tasks: {
      python: runPython({ entry, environment: { B: 'own' } }),
      shell: runShell({ command: 'true' }),
      node: runCode({ entry: 'a.ts' }),
      none: noop(),
    },
  });
  const [python, shell, node, none] = ['python', 'shell', 'node', 'none'].map((id) =>
    tasks.find((task) => task.id === id),
  );

  expect(python).toMatchObject({
    connector: 'run-python-lambda',
    options: { environment: { A: 'usual', B: 'own' } },
    settings: { pool: 'code', retries: 3 },
    secrets: ['vendor'],
  });
  expect(shell.options).toMatchObject({ cpu: 2, secrets: { T: 'vendor' } });
  expect(node.options.secrets).toEqual({ T: 'vendor' });
  expect(none.settings.retries).toBe(0);
});

test.each([
  [() => runShell({ command: 'rm {{ params.name }}' }), /could hold text that the shell would run.*environment/],
  [() => runShell({ command: 'echo {{ ds | default(vars.x) }}' }), /shell would run|default/],
  [() => runShell({ command: ' ' }), /command: it is empty/],
  [() => runShell({ command: 'true', environment: { 'A-B': 1 } }), /letters, digits/],
  [() => runShell({ command: 'true', secrets: { T: 'hunter 2!' } }), /never its value/],
  [() => runShell({ command: 'true', secrets: { T: 'a' }, environment: { T: '' } }), /T is in environment too/],
  [() => runShell({ command: 'true', secrets: { T: 'my-vendor' } }), /hyphen and six characters/],
  [() => runShell({ command: 'true', cpu: 3 }), /0.25, 0.5, 1, 2, 4, 8, 16/],
  [() => runShell({ command: 'true', cpu: 1, memoryGb: 16 }), /at most 8 with cpu: 1/],
  [() => runShell({ command: 'true', role: 'arn:aws:iam::1:role/a' }), /Role.fromRoleArn/],
  [() => runShell({ command: 'true', project: 'nowhere' }), /There is no folder .*nowhere/],
  [() => runPython({ entry: new URL('missing.py', project) }), /There is no file .*missing.py/],
  [() => runPython({ entry: 'work.ts' }), /give a Python file/],
  [() => runPython({}), /entry: give a Python file/],
  [() => runPython({ entry, project: 'docs' }), /is not in the project/],
  [() => runPython({ entry, input: [1] }), /keyword arguments/],
  [() => runPython({ entry, function: 'main()' }), /name of a function/],
  [() => runPython({ entry, runOn: 'lambda', cpu: 1 }), /follows from memoryGb/],
  [() => dbtCore({ project: 'docs' }), /There is no file .*dbt_project.yml/],
  [() => dbtCore({ project, command: 'build --select a' }), /Flags go in/],
  [() => runContainer({ command: ['a'] }), /image: give an image/],
  [() => runContainer({ image: 'a', command: 'dbt build' }), /list of words/],
])('%s is refused with its cause', (make, message) => {
  expect(() => templateOf(() => ({ dags: [one(make(), { params: { name: '' } })] }))).toThrow(message);
});
