import { Duration } from 'aws-cdk-lib';
import { Code } from 'aws-cdk-lib/aws-lambda';
import { CONNECTORS, FUNCTION_VARIABLE, LONGEST_SQL_SECONDS } from '../connectors/postgres/handover.js';
import type { Dag } from '../model/dag/manifest.js';
import { Refusal } from '../model/errors.js';
import { LAMBDA_TIMEOUT } from '../model/format/code.js';
import { copyClients, handlerFolder } from './code.js';
import type { Functions } from './functions.js';

/** Adds the function that runs SQL on Postgres, if a task needs it. Gives the variable that names it to the job function. */
export function addPostgresFunction(functions: Functions, dags: readonly Dag[]): Record<string, string> {
  const connectors: string[] = Object.values(CONNECTORS);
  const tasks = dags.flatMap((dag) =>
    dag.tasks.filter(({ connector }) => connectors.includes(connector)).map((task) => ({ dag: dag.id, ...task })),
  );
  if (tasks.length === 0) return {};

  // A sensor's timeout is for its whole wait.
  const tooLong = tasks.find(
    ({ kind, settings }) => kind.is === 'job' && settings.timeoutSeconds > LONGEST_SQL_SECONDS,
  );
  if (tooLong) {
    throw new Refusal(
      'LimitExceeded',
      `Dag "${tooLong.dag}", task "${tooLong.id}": timeoutSeconds is ${tooLong.settings.timeoutSeconds}, and SQL on Postgres may run for ${LONGEST_SQL_SECONDS}, ` +
        'because a Lambda function holds its connection. Lower it on the task or in defaults.postgres. ' +
        'Split longer SQL into several tasks, or run it with runPython.',
    );
  }

  const folder = handlerFolder(functions, 'postgres');
  copyClients(folder, 'postgres');
  const { functionName } = functions.addHelper('Postgres', 'postgres', {
    code: Code.fromAsset(folder),
    timeout: Duration.millis(LAMBDA_TIMEOUT),
    // The job function sends again what is lost.
    retryAttempts: 0,
    maxEventAge: Duration.minutes(1),
  });
  return { [FUNCTION_VARIABLE]: functionName };
}
