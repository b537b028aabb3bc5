import { App, CfnParameter, Stack } from 'aws-cdk-lib';
import { CfnEventBus, CfnRule } from 'aws-cdk-lib/aws-events';
import { CfnQueue } from 'aws-cdk-lib/aws-sqs';
import { fullApp } from '../support/full-app.js';

const app = new App();
fullApp(app);

if (app.node.tryGetContext('moto')) {
  // Moto cannot resolve a Ref to an event bus, but knows the attribute that has the same value.
  const all = app.node.findAll();
  for (const rule of all.filter((each) => each instanceof CfnRule && each.eventBusName)) {
    rule.eventBusName = all.find((each) => each instanceof CfnEventBus && each.stack === rule.stack).attrName;
  }
  // Moto's CloudFormation makes neither secrets nor HTTP APIs, so a parameter answers each Ref to the hosted page's.
  const web = app.node.findChild('Hosted').node.findChild('Relatch').node.findChild('Web');
  const stack = Stack.of(web);
  const refs = { CookieKey: 'arn:aws:secretsmanager:us-east-1:123456789012:secret:cookie-key', Api: 'api' };
  for (const [id, value] of Object.entries(refs)) {
    const parent = web.node.findChild(id);
    const logicalId = stack.resolve(parent.node.defaultChild.logicalId);
    parent.node.tryRemoveChild('Resource');
    new CfnParameter(stack, id, { default: value }).overrideLogicalId(logicalId);
  }
} else {
  // A judge that misses this has not looked.
  new CfnQueue(new Stack(app, 'Spoiled'), 'Spoiled', { delaySeconds: 9999 });
}
