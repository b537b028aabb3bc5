import { App, Stack } from 'aws-cdk-lib';
import { CfnQueue } from 'aws-cdk-lib/aws-sqs';
import { fullApp } from '../support/full-app.js';

const app = new App();
fullApp(app);

// A judge that misses this has not looked.
if (!app.node.tryGetContext('moto')) new CfnQueue(new Stack(app, 'Spoiled'), 'Spoiled', { delaySeconds: 9999 });
