import { App, Stack } from 'aws-cdk-lib';
import { dag, Relatch, runCode } from 'relatch';

const stray = dag('stray', { tasks: { work: runCode({ entry: new URL('./stray.mjs', import.meta.url) }) } });
const program = dag('program', {
  params: { port: '', waits: '', lazy: '' },
  tasks: {
    work: runCode({
      entry: new URL('./program.mjs', import.meta.url),
      input: { port: '{{ params.port }}', waits: '{{ params.waits }}', lazy: '{{ params.lazy }}' },
    }),
  },
});
new Relatch(new Stack(new App(), 'Pipelines'), 'Relatch', { dags: [stray, program] });
