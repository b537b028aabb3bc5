import { App, Stack } from 'aws-cdk-lib';
import { dag, Relatch, runCode } from 'relatch';

const stray = dag('stray', { tasks: { work: runCode({ entry: new URL('./stray.mjs', import.meta.url) }) } });
new Relatch(new Stack(new App(), 'Pipelines'), 'Relatch', { dags: [stray] });
