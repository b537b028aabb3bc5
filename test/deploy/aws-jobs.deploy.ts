import { CreateClusterCommand, ECSClient, RegisterTaskDefinitionCommand } from '@aws-sdk/client-ecs';
import { CreateJobCommand, GlueClient } from '@aws-sdk/client-glue';
import { expect, test } from 'vitest';
import { ecsConnector } from '../../lib/connectors/ecs/connector.js';
import { glueConnector } from '../../lib/connectors/glue/connector.js';
import { startMoto } from './judges.js';

// The connectors against a second reading of these APIs. Moto runs no container and no script.

const { endpoint } = await startMoto();
process.env.AWS_ENDPOINT_URL = endpoint;

const callFor = (key) => ({
  key,
  since: Date.now(),
  now: Date.now,
  timeoutSeconds: 60,
  signal: AbortSignal.timeout(60_000),
});

/** The id of what an EC2 call has made. */
async function create(Action, fields, id) {
  const body = new URLSearchParams({ Action, Version: '2016-11-15', ...fields });
  const headers = { authorization: 'AWS4-HMAC-SHA256 Credential=test/20260101/us-east-1/ec2/aws4_request' };
  const reply = await fetch(endpoint, { method: 'POST', headers, body });
  return new RegExp(`<${id}>(.+?)<`).exec(await reply.text())[1];
}

test('ecsTask starts a task, finds it again, and stops it', async () => {
  const ecs = new ECSClient();
  await ecs.send(new CreateClusterCommand({ clusterName: 'data' }));
  const containerDefinitions = [{ name: 'dbt', image: 'example.com/dbt', memory: 512 }];
  await ecs.send(
    new RegisterTaskDefinitionCommand({
      family: 'dbt',
      networkMode: 'awsvpc',
      cpu: '256',
      memory: '512',
      containerDefinitions,
    }),
  );
  const VpcId = await create('CreateVpc', { CidrBlock: '10.0.0.0/16' }, 'vpcId');
  await create('ModifyVpcAttribute', { VpcId, 'EnableDnsHostnames.Value': 'true' }, 'requestId');
  const subnet = await create('CreateSubnet', { VpcId, CidrBlock: '10.0.0.0/24' }, 'subnetId');
  const group = await create(
    'CreateSecurityGroup',
    { VpcId, GroupName: 'tasks', GroupDescription: 'tasks' },
    'groupId',
  );
  const options = {
    cluster: 'data',
    taskDefinition: 'dbt',
    subnets: [subnet],
    securityGroups: [group],
    command: ['dbt', 'build'],
  };
  const call = callFor('first');

  await ecsConnector.check(call, [options]);
  await expect(ecsConnector.check(call, [{ ...options, cluster: 'none' }])).rejects.toMatchObject({
    name: 'UnknownCluster',
  });
  await expect(ecsConnector.prepare({ ...options, taskDefinition: 'none' }, call)).rejects.toMatchObject({
    name: 'UnknownTaskDefinition',
  });
  const { request } = await ecsConnector.prepare(options, call);
  const { job } = await ecsConnector.submit(request, { ...call, resend: false });
  expect(await ecsConnector.submit(request, { ...call, resend: true })).toEqual({
    kind: 'started',
    job,
    existing: true,
  });
  expect(await ecsConnector.status({ ...job, request }, call)).toMatchObject({ state: 'active' });
  await ecsConnector.cancel({ ...job, request }, call);
  // Moto gives no stop code, and without one no task counts as a success.
  await expect
    .poll(() => ecsConnector.status({ ...job, request }, call))
    .toMatchObject({
      state: 'failed',
      error: { message: expect.stringContaining('Stopped by Relatch.') },
    });
});

test('glueJob starts a run, finds it by its marker, and follows it', async () => {
  const job = {
    Name: 'clean',
    Role: 'glue',
    Command: { Name: 'glueetl' },
    ExecutionProperty: { MaxConcurrentRuns: 1 },
  };
  await new GlueClient().send(new CreateJobCommand(job));
  const call = callFor('first');
  const submit = async (name) => {
    const { request } = await glueConnector.prepare({ name, arguments: { day: 1 } }, call);
    return { request, ...(await glueConnector.submit(request, { ...call, resend: false })) };
  };

  await glueConnector.check(call, [{ name: 'clean' }]);
  await expect(glueConnector.check(call, [{ name: 'none' }])).rejects.toMatchObject({ name: 'UnknownJob' });
  expect(await submit('none')).toMatchObject({ kind: 'rejected', error: { name: 'UnknownJob' } });
  const { request, job: run } = await submit('clean');
  expect(await glueConnector.find(request, call)).toEqual([run]);
  expect(await glueConnector.find(request, callFor('other'))).toEqual([]);
  await expect.poll(() => glueConnector.status({ ...run, request }, call)).toMatchObject({ state: 'succeeded' });
});
