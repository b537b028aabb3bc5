import { App, Stack } from 'aws-cdk-lib';
import { dag, Relatch, runCode } from 'relatch';

const awkward = dag('awkward', {
  params: { does: '' },
  tasks: {
    work: runCode({
      entry: new URL('./awkward.mjs', import.meta.url),
      input: { does: '{{ params.does }}' },
      secrets: { TOKEN: 'vendor.token' },
    }),
  },
});
const program = dag('program', {
  params: { port: '', waits: '', lazy: '' },
  tasks: {
    work: runCode({
      entry: new URL('./program.mjs', import.meta.url),
      input: { port: '{{ params.port }}', waits: '{{ params.waits }}', lazy: '{{ params.lazy }}' },
    }),
  },
});
new Relatch(new Stack(new App(), 'Pipelines'), 'Relatch', { dags: [awkward, program] });
