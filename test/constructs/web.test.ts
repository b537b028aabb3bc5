import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Stack } from 'aws-cdk-lib';
import { DomainName } from 'aws-cdk-lib/aws-apigatewayv2';
import { Certificate } from 'aws-cdk-lib/aws-certificatemanager';
import { UserPool } from 'aws-cdk-lib/aws-cognito';
import { expect, test } from 'vitest';
import { Relatch } from '../../lib/index.js';
import { resourcesOf, synthesizeApp, testApp } from '../support/apps.js';
import { orders } from '../support/full-app.js';
import { policiesOfRole } from '../support/people.js';
import { startWorld } from '../support/world.js';

const issuer = 'https://accounts.google.com';
const viewers = ['@example.com'];

const app = synthesizeApp((stack) => {
  const certificate = Certificate.fromCertificateArn(
    stack,
    'Certificate',
    'arn:aws:acm:us-east-1:123456789012:certificate/a',
  );
  const domain = new DomainName(stack, 'Domain', { domainName: 'relatch.example.com', certificate });
  const web = { issuer: new UserPool(stack, 'People').userPoolProviderUrl, viewers, domain };
  return { dags: [orders], credentials: { web: 'team/sign-in' }, web };
});

test.each([
  [{ issuer }, 'nobody could sign in'],
  [{ issuer, viewers: [], operators: [] }, 'nobody could sign in'],
  [{ issuer, viewers: ['*'] }, 'viewers.0: give an address'],
  [{ issuer, viewers: '@example.com' }, 'viewers: give a list'],
  [{ issuer, viewer: viewers }, 'unknown key "viewer"'],
  [{ issuer, viewers, domain: 'relatch.example.com' }, 'give a DomainName'],
  [{ viewers }, "issuer: give the provider's address"],
  [{ issuer: 'http://login.example.com', viewers }, 'give an https address'],
  [{ issuer: 'https://login.microsoftonline.com/common/v2.0', viewers }, "your tenant's id"],
])('web: %j is refused', (web, cause) => {
  expect(() => new Relatch(new Stack(testApp(), 'Test'), 'Relatch', { dags: [orders], web })).toThrow(cause);
});

test("with the user's domain, the page is served there alone, and the outputs say so", async () => {
  const template = (await import(join(app, 'Test.template.json'))).default;
  const [api] = resourcesOf(template, 'ApiGatewayV2::Api');
  const ends = Object.values(template.Outputs).map(({ Value }) => Value['Fn::Join'][1]);
  const name = { Ref: resourcesOf(template, 'ApiGatewayV2::DomainName')[0].id };

  expect(api.Properties.DisableExecuteApiEndpoint).toBe(true);
  expect(resourcesOf(template, 'ApiGatewayV2::ApiMapping')).toHaveLength(1);
  expect(ends).toEqual([
    ['https://', name, '/'],
    ['https://', name, '/signed-in'],
  ]);
});

test("only the page's function has the page and its secret, and it cannot write to the table", async () => {
  const { engine } = await startWorld(app);
  const statementsOf = (role) => policiesOfRole(engine, `Functions${role}Role`).flatMap(({ Statement }) => Statement);
  const withPage = readdirSync(app).filter(
    (name) => name.startsWith('asset.') && !name.endsWith('.json') && readdirSync(join(app, name)).includes('page'),
  );

  expect(withPage).toHaveLength(1);
  expect(
    ['Web', 'Job', 'Control'].filter((role) => JSON.stringify(statementsOf(role)).includes('team/sign-in')),
  ).toEqual(['Web']);
  expect([...new Set(statementsOf('Web').flatMap(({ Action }) => Action))].toSorted()).toEqual([
    'dynamodb:GetItem',
    'dynamodb:Query',
    'lambda:InvokeFunction',
    'logs:CreateLogStream',
    'logs:PutLogEvents',
    'secretsmanager:GetSecretValue',
    'states:DescribeExecution',
    'states:StartExecution',
  ]);
});

test('an app whose domain and provider only a deployment knows still runs its dags locally', async () => {
  const world = await startWorld(app);

  expect((await world.run('orders', { date: '2026-03-01' })).state).toBe('succeeded');
});
