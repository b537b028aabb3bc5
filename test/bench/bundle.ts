import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { createServer } from 'node:http';
import { loadavg } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { dag } from '../../lib/index.js';
import { loadDeployment } from '../../lib/local/template/deployment.js';
import { HANDLER_BUILD } from '../../scripts/handler-build.js';
import { type Figure, median, type Options } from './figure.js';
import { type Rig, withRig } from './rig.js';
import { VENDORS, Workload } from './workload.js';

const ROUNDS = 21;
const here = (file: string) => fileURLToPath(new URL(file, import.meta.url));

/** The engine gives secrets only to its own functions, and these run in processes of their own. */
async function serveSecrets({ secrets }: Rig) {
  const server = createServer(async (request, response) => {
    const { SecretId } = await json(request);
    response.setHeader('content-type', 'application/x-amz-json-1.1');
    response.end(JSON.stringify({ SecretString: secrets(SecretId) }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}

/** Starts a job at each vendor, and gives the events with which the job machine would poll them. */
async function pollEvents(rig: Rig): Promise<object[]> {
  const events = {};
  rig.engine.intercept = (call, forward) => {
    if (call.kind === 'invoke' && call.payload.state?.activeAt) events[call.payload.state.task] = call.payload;
    return forward();
  };
  await rig.start('endless', '2026-05-01');
  while (Object.keys(events).length < VENDORS.length) await rig.clock.advance(1000);
  return VENDORS.map((vendor) => events[vendor]);
}

async function coldStart(file: string, event: object, env: object) {
  const command = [here('cold-start.cjs'), file, JSON.stringify(event)];
  const { stdout } = await promisify(execFile)(process.execPath, command, { env });
  // A poll that went well logs nothing, so anything but the one line fails here.
  return JSON.parse(stdout);
}

/** The medians of new processes that take turns, so that whatever else the machine does falls on both bundles. */
export function bundle({ seed }: Options): Promise<Figure[]> {
  const workload = new Workload(seed);
  const endless = (vendor) => [vendor, workload.task(vendor, () => ({ seconds: Infinity }))];
  const dags = [dag('endless', { tasks: Object.fromEntries(VENDORS.map(endless)) })];
  // The new processes read the real clock, so the jobs must have been started at about the real time.
  return withRig({ dags, workload, seed, now: Date.now(), auth: 'keyPair' }, async (rig) => {
    const { functions } = loadDeployment(rig.assemblyDir, undefined, () => undefined);
    const { codeDir, variables } = functions.find(({ name }) => name.endsWith('-job'));
    const [jobFile, bareFile] = [join(codeDir, 'index.js'), join(rig.assemblyDir, 'bare.cjs')];
    await build({ ...HANDLER_BUILD, entryPoints: [here('bare-handler.ts')], outfile: bareFile });
    const events = await pollEvents(rig);
    const secrets = await serveSecrets(rig);
    const env = {
      ...Object.fromEntries(Object.entries(process.env).filter(([name]) => name.startsWith('AWS_'))),
      ...variables,
      LAMBDA_TASK_ROOT: codeDir,
      AWS_ENDPOINT_URL: rig.engine.endpoint,
      AWS_ENDPOINT_URL_SECRETS_MANAGER: `http://127.0.0.1:${secrets.address().port}`,
    };
    const [bare, job] = [[], []];
    try {
      for (let round = 0; round < ROUNDS; round++) {
        bare.push(await coldStart(bareFile, {}, env));
        job.push(await coldStart(jobFile, events[round % events.length], env));
      }
    } finally {
      secrets.close();
    }
    for (const { result } of job) assert.equal(result.next, 'wait');

    const typical = (starts, stage, measure = 'ms') => median(starts.map((start) => start[stage][measure]));
    const ratio = (stage, measure?) => typical(job, stage, measure) / typical(bare, stage, measure);
    const resident = (stage) => Math.max(...job.map((start) => start[stage].residentMb));
    return [
      {
        name: "Loading the job handler's bundle, against the bare one",
        value: ratio('loaded'),
        unit: 'x',
        atMost: 1.5,
      },
      { name: '  in processor time', value: ratio('loaded', 'cpuMs'), unit: 'x' },
      { name: '  the job handler', value: typical(job, 'loaded'), unit: 'ms' },
      { name: '  only the DynamoDB document client', value: typical(bare, 'loaded'), unit: 'ms' },
      { name: 'Loading it and handling a first poll', value: typical(job, 'handled'), unit: 'ms' },
      { name: '  in processor time', value: typical(job, 'handled', 'cpuMs'), unit: 'ms' },
      { name: '  the bare bundle, to its first read', value: typical(bare, 'handled'), unit: 'ms' },
      { name: 'A second poll', value: median(job.map(({ warmMs }) => warmMs)), unit: 'ms' },
      { name: 'Most resident memory once loaded', value: resident('loaded'), unit: 'MB', under: 128 },
      { name: '  after the first poll', value: resident('handled'), unit: 'MB', under: 128 },
      { name: "Size of the job handler's bundle", value: statSync(jobFile).size / 1000, unit: 'kB' },
      { name: '  of the bare one', value: statSync(bareFile).size / 1000, unit: 'kB' },
      { name: 'Load average', value: loadavg()[0] },
    ];
  });
}
