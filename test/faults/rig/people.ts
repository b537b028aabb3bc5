import { SECOND } from '../../../lib/model/time/time.js';
import { eventOf } from './events.js';

const CANCEL_TRIES = 3;
const LAMBDA_RETRIES = 420 * SECOND;

/**
 * What people can do, at the console or the command line. Each request is kept in `asked`, which is all that the judge
 * accepts as a reason for a start, a stop or a mark.
 */
export function people({ engine, clock, track }) {
  const asked = [];
  const unheard = new Map();
  const executionAt = (arn) => engine.executions().find(({ executionArn }) => executionArn === arn);

  function ask(what, details) {
    asked.push({ what, at: clock.now(), ...details });
    return asked.at(-1);
  }

  /** Undefined if Step Functions refuses, as for a machine that a deployment has removed. */
  async function states(action, body) {
    const headers = { 'x-amz-target': `AWSStepFunctions.${action}` };
    const reply = await engine.request({ path: '/', headers, body: JSON.stringify(body) });
    if (reply.status === 200) return reply;
    if (!/StateMachine(DoesNotExist|Deleting)|ExecutionDoesNotExist|NotRedrivable/.test(reply.body))
      throw new Error(reply.body);
  }

  async function atConsole(what, machine, dag, input) {
    const stateMachineArn = `arn:aws:states:${engine.region}:${engine.account}:stateMachine:relatch-${machine}`;
    const name = `request-${asked.length + 1}`;
    const arn = `${stateMachineArn.replace(':stateMachine:', ':execution:')}:${name}`;
    const request = ask(what, { dag, date: input.date, input, arn, redrive: 0 });
    unheard.set(arn, () => atConsole(what, machine, dag, input));
    request.refused = !(await states('StartExecution', { stateMachineArn, name, input: JSON.stringify(input) }));
    return arn;
  }

  /** As `relatch cancel`, by a person who tries again after an error. */
  async function cancelUntilAnswered(dag, date) {
    const body = JSON.stringify({ op: 'operate', name: 'cancel', input: { dag, date } });
    const path = '/2015-03-31/functions/relatch-control/invocations';
    for (let tries = 0; tries < CANCEL_TRIES; tries++) {
      const request = ask('cancel', { dag, date });
      const reply = await engine.request({ path, headers: {}, body }).catch(() => undefined);
      const error = reply?.headers['x-amz-function-error'] && JSON.parse(reply.body).errorType;
      if (reply?.status === 200) Object.assign(request, { answeredAt: clock.now(), error });
      if (reply?.status === 200 && (!error || /^Unknown(Run|Dag)$/.test(error))) return;
      await new Promise((resolve) => clock.after(30 * SECOND, resolve));
    }
  }

  return {
    asked,
    isRunning: (arn) => executionAt(arn)?.status === 'RUNNING',
    heard: (arn) => unheard.delete(arn),

    start: (dag, date, request = {}) => atConsole('start', `dag-${dag}`, dag, { date, ...request }),
    mark: (dag, date, task, state) => atConsole('mark', `dag-${dag}`, dag, { action: 'mark', date, task, state }),
    retry: (dag, date, task) => atConsole('retry', `dag-${dag}`, dag, { action: 'retry', date, task }),
    cancelTask: (dag, date, task) => atConsole('cancel task', `dag-${dag}`, dag, { action: 'cancel', date, task }),
    pause: (dag) => atConsole('pause', `dag-${dag}`, dag, { action: 'pause' }),
    resume: (dag, request = {}) => atConsole('resume', `dag-${dag}`, dag, { action: 'resume', ...request }),
    backfill: (dag, dates, request = {}) =>
      atConsole('backfill', 'backfill', dag, { dag, from: dates[0], to: dates.at(-1), ...request }),
    changeBackfill: (dag, action) => atConsole(`${action} backfill`, 'backfill', dag, { dag, action }),
    /** Puts an event on the bus. Lambda's retries of it are not calls under way, so the rig is kept from being quiet. */
    sendEvent(dag, occasion, id = `event-${asked.length + 1}`) {
      ask('event', { dag, ...occasion, id });
      engine.putEvent(eventOf(occasion, id));
      track(() => new Promise((resolve) => clock.after(LAMBDA_RETRIES, resolve)));
    },
    cancel(dag, date) {
      track(() => cancelUntilAnswered(dag, date));
    },
    stop(arn) {
      ask('stop', { arn, redrive: executionAt(arn).redriveCount });
      return states('StopExecution', { executionArn: arn });
    },
    async redrive(arn) {
      const before = executionAt(arn);
      const input = JSON.parse(before.input);
      const dag = /:relatch-dag-(.+):/.exec(arn)[1];
      // Afterwards Step Functions no longer shows how it had ended.
      const request = ask(input.action === 'cancel' ? 'cancel task' : (input.action ?? 'redrive'), {
        dag,
        date: input.date ?? input.run ?? input.tick,
        input,
        arn,
        redrive: before.redriveCount + 1,
        before,
      });
      request.refused = !(await states('RedriveExecution', { executionArn: arn }));
    },

    /** It asks for nothing: a task's execution that has been replaced must only end again. */
    redriveTask: (executionArn) => states('RedriveExecution', { executionArn }),

    /** Fails an execution. If a person's request had not yet reached a function, they see that and make it again. */
    crash(arn) {
      const execution = executionAt(arn);
      if (execution?.status === 'RUNNING') {
        ask('crash', { arn, redrive: execution.redriveCount });
        engine.failExecution(arn);
      }
      const again = unheard.get(arn);
      unheard.delete(arn);
      if (again) track(again).finally(clock.hold());
    },
  };
}
