import { Stack } from 'aws-cdk-lib';
import { AccountRootPrincipal, Role } from 'aws-cdk-lib/aws-iam';
import { onTestFinished } from 'vitest';
import { markResources } from '../../lib/constructs/neighbours.js';
import { Relatch } from '../../lib/index.js';
import { fileApp } from './apps.js';
import { TestClient } from './client.js';
import { simulate } from './iam.js';
import { permissionsFor, policiesOf } from './permissions.js';

/** A stack with the roles `Operator` and `Reader`. They are marked as Relatch's, so the engine resolves their policies. */
export function appWithPeople(props): string {
  const app = fileApp();
  const relatch = new Relatch(new Stack(app, 'Test'), 'Relatch', props);
  const role = (id) => new Role(relatch, id, { assumedBy: new AccountRootPrincipal() });
  relatch.grantOperate(role('Operator'));
  relatch.grantRead(role('Reader'));
  markResources(relatch, 'relatch');
  return app.synth().directory;
}

export function policiesOfRole(engine, id: string) {
  const isIt = ({ type, logicalId }) => type === 'AWS::IAM::Role' && logicalId.startsWith(`Relatch${id}`);
  return policiesOf(engine.resources.find(isIt).logicalId, engine);
}

export function verdictFor(engine, identity, use): Promise<string> {
  return simulate(`arn:aws:iam::${engine.account}:role/person`, use, { identity });
}

/** A client each of whose calls is put to the IAM simulator, and refused as AWS would refuse it. */
export function clientUnder(engine, identity) {
  const client = new TestClient(engine.name, engine.clientConfig);
  onTestFinished(() => client.close());
  for (const [field, service] of Object.entries({ lambda: 'lambda', states: 'states', dynamo: 'dynamodb' })) {
    const enforce =
      (next, { commandName }) =>
      async (args) => {
        const functionArn = `arn:aws:lambda:${engine.region}:${engine.account}:function:${args.input.FunctionName}`;
        const kind = service === 'lambda' ? 'invoke' : 'aws';
        const call = { kind, service, action: commandName.replace('Command', ''), input: args.input, functionArn };
        for (const use of permissionsFor(call, engine)) {
          if ((await verdictFor(engine, identity, use)) === 'Allowed') continue;
          throw Object.assign(new Error(`${use.action} on ${use.resource}`), { name: 'AccessDeniedException' });
        }
        return next(args);
      };
    client.stack.aws[field].middlewareStack.add(enforce, { step: 'initialize' });
  }
  return client;
}
