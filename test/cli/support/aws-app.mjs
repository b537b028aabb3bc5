import { App, Stack } from 'aws-cdk-lib';
import { CfnJob } from 'aws-cdk-lib/aws-glue';
import { dag, glueJob, lambdaInvoke, Relatch, runCode, stepFunction } from 'relatch';

const stack = new Stack(new App(), 'Pipelines');
const job = new CfnJob(stack, 'Clean', { role: 'glue', command: { name: 'glueetl' } });
const entry = new URL('./aws-code.mjs', import.meta.url);
const tasks = {
  first: runCode({ entry, input: 'print' }),
  clean: glueJob({ name: job, after: ['first'] }),
  score: lambdaInvoke({ function: 'score', after: ['first'] }),
  publish: stepFunction({ stateMachine: 'publish', after: ['first'] }),
  ask: runCode({ entry, input: 'ask', after: ['first'] }),
};
const dags = [
  dag('all', { defaults: { pollSeconds: 1 }, tasks }),
  dag('hangs', { tasks: { work: runCode({ entry, input: 'hang', pollSeconds: 1 }) } }),
];
new Relatch(stack, 'Relatch', { dags });
