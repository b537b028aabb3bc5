import { VirtualClock } from '../../../lib/local/clock.js';
import { startEngine } from '../../../lib/local/engine.js';
import { HOUR, MINUTE, SECOND } from '../../../lib/model/time/time.js';
import { AirbyteStandIn } from '../../../lib/testing/airbyte/stand-in.js';
import { DatabricksStandIn } from '../../../lib/testing/databricks/stand-in.js';
import { SnowflakeStandIn } from '../../../lib/testing/snowflake/stand-in.js';
import { secretsFrom } from '../../../lib/testing/stack.js';
import { seeded } from '../random.js';
import { Ledger } from './ledger.js';
import { heldLocks, readTable } from './table.js';

export const START = Date.parse('2026-06-15T11:52:00Z');
const PATIENCE = 6 * HOUR;

/**
 * A deployed stack with its vendors, a person at the console, and a hand on every call. Each call first waits some
 * virtual milliseconds, and the clock lets one go at a time, so the seed decides how invocations interleave.
 */
export async function openRig(stack, { seed = 1, latency = () => 10, plan, vendors: behaviour = {}, ticks = false }) {
  // A slow machine must not look like a vendor that hangs.
  const clock = new VirtualClock(START, { stallMs: 30 * SECOND });
  const now = () => clock.now();
  const ledger = new Ledger(plan, now);
  const vendors = {
    airbyte: await AirbyteStandIn.start({ now, plan: ledger.planAirbyte, ...behaviour.airbyte }),
    snowflake: await SnowflakeStandIn.start({ now, plan: ledger.planTagged, auth: 'token', ...behaviour.snowflake }),
    databricks: await DatabricksStandIn.start({ now, plan: ledger.planTagged, ...behaviour.databricks }),
  };
  const credentials = Object.fromEntries(Object.entries(vendors).map(([name, vendor]) => [name, vendor.credentials]));
  const invocations = new Set();
  const unheard = new Map();
  let [inFlight, requests] = [0, 0];

  async function track(work) {
    inFlight++;
    try {
      return await work();
    } finally {
      inFlight--;
    }
  }

  function intercept(call, forward) {
    const sentAt = now();
    const deliver = () => {
      if (call.kind === 'invoke') unheard.delete(call.caller.executionArn);
      return ledger.watch(call, sentAt, forward);
    };
    return track(async () => {
      await call.sleep(latency());
      rig.calls++;
      const invocation = { name: call.functionName, again: () => track(deliver) };
      if (call.kind === 'invoke') invocations.add(invocation);
      try {
        return await rig.disturb(call, deliver);
      } finally {
        invocations.delete(invocation);
      }
    });
  }

  const engine = await startEngine({
    assemblyDir: stack.folder,
    clock,
    random: seeded(seed).next,
    secrets: secretsFrom(credentials),
    schedules: ({ name }) => ticks || name.endsWith('-sweep'),
    intercept,
  });
  ledger.open(vendors, engine);

  // Plain requests, since making SDK clients would cost more than the rest of a replay's setup.
  async function post(path, headers, body) {
    const reply = await fetch(engine.endpoint + path, { method: 'POST', headers, body: JSON.stringify(body) });
    const text = await reply.text();
    if (!reply.ok) throw new Error(text);
    return JSON.parse(text || '{}');
  }
  const aws = (target, body) => post('/', { 'x-amz-target': target }, body);
  const states = (action, body) => aws(`AWSStepFunctions.${action}`, body);
  const TableName = engine.resources.find(({ type }) => type.startsWith('AWS::DynamoDB')).name;

  const rig = {
    clock,
    engine,
    vendors,
    ledger,
    /** Every definition that has been deployed. */
    dags: [...stack.dags],
    /** What people have asked for, which is all that excuses another job or a cancelled one. */
    asked: [],
    calls: 0,
    disturb: (_call, forward) => forward(),

    /** Notes a `start`, `rerun` or `stop` of some of a dag's dates, or of all. */
    note: (what, dag, dates) => rig.asked.push({ what, dag, dates, at: now() }),

    async console(machine, input) {
      const stateMachineArn = `arn:aws:states:${engine.region}:${engine.account}:stateMachine:relatch-${machine}`;
      const name = `request-${++requests}`;
      const executionArn = `${stateMachineArn.replace(':stateMachine:', ':execution:')}:${name}`;
      unheard.set(executionArn, () => rig.console(machine, input));
      await states('StartExecution', { stateMachineArn, name, input: JSON.stringify(input) });
      return executionArn;
    },
    start(dag, date, request = {}) {
      rig.note(request.rerun || request.rerunFrom ? 'rerun' : 'start', dag, [date]);
      return rig.console(`dag-${dag}`, { date, ...request });
    },
    /** As `relatch cancel`, by a person who tries again after an error. */
    cancel(dag, logicalDate) {
      rig.note('stop', dag, [logicalDate]);
      const path = '/2015-03-31/functions/relatch-control/invocations';
      return post(path, { 'x-amz-invocation-type': 'Event' }, { op: 'cancel', dag, logicalDate });
    },
    backfill(dag, dates, request = {}) {
      rig.note(request.reprocess === 'completed' ? 'rerun' : 'start', dag, dates);
      return rig.console('backfill', { dag, from: dates[0], to: dates.at(-1), ...request });
    },
    changeBackfill(dag, action) {
      if (action === 'cancel') rig.note('stop', dag);
      return rig.console('backfill', { dag, action });
    },
    stop(executionArn, dag, dates) {
      rig.note('stop', dag, dates);
      return states('StopExecution', { executionArn });
    },
    redrive(executionArn, dag, dates) {
      rig.note('start', dag, dates);
      return states('RedriveExecution', { executionArn });
    },
    deploy(next) {
      rig.dags.push(...next.dags);
      return engine.deploy(next.folder);
    },

    /** Fails an execution. If a person's request had not yet reached a function, they see that and make it again. */
    crash(executionArn) {
      if (rig.executions('', 'RUNNING').some((each) => each.executionArn === executionArn)) {
        engine.failExecution(executionArn);
      }
      const again = unheard.get(executionArn);
      unheard.delete(executionArn);
      if (again) track(again).finally(clock.hold());
    },
    /** Runs a second copy of each invocation of the function that is under way. */
    double: (name) => Promise.all([...invocations].filter((each) => each.name === name).map(({ again }) => again())),

    executions: (machine, status) =>
      engine
        .executions()
        .filter(
          (each) => each.stateMachineArn.includes(`:relatch-${machine}`) && each.status === (status ?? each.status),
        ),
    table: () => readTable((more) => aws('DynamoDB_20120810.Scan', { TableName, ...more })),
    until: (done) => clock.runUntil(done, { limitMs: PATIENCE }),
    seconds: (count) => clock.advance(count * SECOND),

    /** Waits until the table shows something, looking every few seconds. */
    async untilStored(done) {
      for (const end = now() + PATIENCE; now() < end; await rig.seconds(inFlight > 0 ? 2 : 10)) {
        if (done(await rig.table())) return;
      }
      throw new Error('What the scenario waits for was never stored.');
    },
    /** Waits until nothing is running or locked, or until that is hopeless, and gives the table. */
    async quiet(meanwhile = () => {}) {
      const end = now() + PATIENCE;
      for (;;) {
        await rig.until(() => now() >= end - MINUTE || (inFlight === 0 && rig.executions('', 'RUNNING').length === 0));
        const table = await rig.table();
        if (heldLocks(table).length === 0 || now() >= end - 10 * MINUTE) return table;
        await meanwhile(table);
        await clock.advance(MINUTE);
      }
    },
    async close() {
      await engine.close();
      await Promise.all(Object.values(vendors).map((vendor) => vendor.close()));
    },
  };
  return rig;
}
