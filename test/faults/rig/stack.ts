import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CfnStateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import { buildSync } from 'esbuild';
import { airbyteSync, databricksRunNow, databricksSubmitRun, snowflakeSql, stepFunction } from '../../../lib/index.js';
import { synthesize } from '../../../lib/testing/stack.js';
import { HANDLER_BUILD } from '../../../scripts/handler-build.js';

/** Sent with each job, so that the vendor's ledger says whose it is. */
const TAG = 'job of {{ dag_id }} {{ logical_date }} {{ task_id }}.';
export const TAG_PATTERN = /job of (\S+ \S+ \S+?)\./;
export const WORK_MACHINE = 'arn:aws:states:us-east-1:123456789012:stateMachine:work';

export const TASKS = {
  airbyte: ({ connection = 0, ...options } = {}) =>
    airbyteSync({ connectionId: `7c1d6c2e-5b1a-4f0e-9d55-2f6f0c1b9a1${connection}`, ...options }),
  snowflake: (options) => snowflakeSql({ sql: `CALL work('${TAG}')`, ...options }),
  runNow: (options) => databricksRunNow({ job: '412', jobParameters: { tag: TAG }, ...options }),
  submitRun: (options) =>
    databricksSubmitRun({
      request: { run_name: TAG, tasks: [{ task_key: 'main', spark_python_task: { python_file: 'work.py' } }] },
      ...options,
    }),
  stepFunction: ({ seconds = 3, fails = false, ...options } = {}) =>
    stepFunction({ stateMachineArn: WORK_MACHINE, input: { tag: TAG, seconds, fails }, ...options }),
};

const WORK = {
  StartAt: 'Work',
  States: {
    Work: { Type: 'Wait', SecondsPath: '$.seconds', Next: 'Fails?' },
    'Fails?': {
      Type: 'Choice',
      Choices: [{ Variable: '$.fails', BooleanEquals: true, Next: 'Fail' }],
      Default: 'Done',
    },
    Fail: { Type: 'Fail', Error: 'AsPlanned' },
    Done: { Type: 'Succeed' },
  },
};

/** Synthesizes the dags with a user's own state machine. `code` replaces handlers' bundles, by name. */
export function buildStack(dags, code = {}) {
  const folder = synthesize({ dags }, (stack) => {
    const roleArn = 'arn:aws:iam::123456789012:role/work';
    new CfnStateMachine(stack, 'Work', { stateMachineName: 'work', roleArn, definitionString: JSON.stringify(WORK) });
  });
  const { Resources } = JSON.parse(readFileSync(join(folder, 'Test.template.json'), 'utf8'));
  for (const [handler, source] of Object.entries(code)) {
    const { Code } = Object.values(Resources).find(
      (each) => each.Properties?.FunctionName === `relatch-${handler}`,
    ).Properties;
    const asset = readdirSync(folder).find((name) => name === `asset.${Code.S3Key.replace('.zip', '')}`);
    writeFileSync(join(folder, asset, 'index.js'), source);
  }
  return { dags, folder, remove: () => rmSync(folder, { recursive: true, force: true }) };
}

export function bundle(entry) {
  return buildSync({ ...HANDLER_BUILD, entryPoints: [entry], write: false }).outputFiles[0].text;
}
