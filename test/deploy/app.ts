import { App, Stack } from 'aws-cdk-lib';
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
} else {
  // A judge that misses this has not looked.
  new CfnQueue(new Stack(app, 'Spoiled'), 'Spoiled', { delaySeconds: 9999 });
}
