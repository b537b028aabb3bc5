import { fork } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { RULE_NAMES } from '../judge/judge.js';
import { REACHABLE } from './reach.js';
import { mapsLists, movesSchedules, SEEDS_PER_APP, takesEvents } from './stacks.js';

// SEEDS=1-30000 is the soak, and SEEDS=17 tells all that happened in one schedule. PROCESSES=2 is how many play side by
// side, by default one for each core. LOG=FILE also appends the output to a file. SDK=real runs the shipped bundles, over
// sockets. ONLY=moves plays just the seeds whose apps move their schedules, ONLY=lists those with mapped tasks,
// ONLY=events those that start on events, and EVERY=10 just each tenth seed.

const { SEEDS = '1-30000', PROCESSES = availableParallelism(), EVERY = 1, LOG, ONLY } = process.env;
const [first, last = first] = SEEDS.split('-').map(Number);
if (!(Number.isInteger(first) && first <= last))
  throw new Error('SEEDS is one seed or a range, such as 17 or 1-10000.');
const REPORT_EVERY = 250;
/** Fewer seeds than this may miss a rare case by chance. */
const ENOUGH_TO_REACH_ALL = 5000;

function say(line) {
  console.log(line);
  if (LOG) appendFileSync(LOG, `${line}\n`);
}

const zeroes = (names) => Object.fromEntries(names.map((name) => [name, 0]));
const totals = zeroes(['schedules', 'calls', 'faults', 'jobs', 'parks', 'broken']);
const [exercised, reach] = [zeroes(RULE_NAMES), zeroes(REACHABLE)];
const cpuSeconds = new Map();
let fingerprint = 0;

function add(sums, counts = {}) {
  for (const [name, count] of Object.entries(counts)) sums[name] += count;
}

function report() {
  const cpu = Math.round([...cpuSeconds.values()].reduce((sum, each) => sum + each, 0));
  say(`Seeds ${SEEDS}: ${JSON.stringify({ ...totals, cpuSeconds: cpu, fingerprint })}`);
}

function take({ seed, problems, counts, story, reached = [], ...result }) {
  add(totals, { ...counts, schedules: 1, broken: problems.length && 1 });
  add(exercised, result.exercised);
  for (const name of reached) reach[name]++;
  // The same in any order, so two runs of a range can be compared.
  fingerprint = (fingerprint ^ result.fingerprint) >>> 0;
  if (story) console.log(story);
  if (problems.length > 0) say(`SEEDS=${seed} npm run test:soak: ${problems.join('; ')}`);
  if (totals.schedules % REPORT_EVERY === 0 && totals.schedules < seeds.length) report();
}

async function playInOneProcess(batches) {
  // The engine makes many short-lived objects, and a larger nursery collects them less often.
  const execArgv = [...process.execArgv, '--max-semi-space-size=128', '--min-semi-space-size=64'];
  const worker = fork(new URL('./worker.ts', import.meta.url), { execArgv });
  worker.on('exit', (code, signal) => {
    if (code !== 0) throw new Error(`A process of the soak ended with ${code ?? signal}.`);
  });
  await once(worker, 'message');
  while (batches.length > 0) {
    worker.send({ seeds: batches.shift(), traced: first === last });
    const [answer] = await once(worker, 'message');
    cpuSeconds.set(worker, answer.cpuSeconds);
    answer.results.forEach(take);
  }
  worker.disconnect();
}

const seeds = Array.from({ length: last - first + 1 }, (_, place) => first + place).filter(
  (seed) =>
    (seed - first) % Number(EVERY) === 0 &&
    ({ moves: movesSchedules, lists: mapsLists, events: takesEvents }[ONLY]?.(seed) ?? true),
);
const batches = [];
for (const seed of seeds) {
  if (batches.length === 0 || Math.floor(seed / SEEDS_PER_APP) > Math.floor(batches.at(-1)[0] / SEEDS_PER_APP))
    batches.push([]);
  batches.at(-1).push(seed);
}
await Promise.all(Array.from({ length: Math.min(Number(PROCESSES), batches.length) }, () => playInOneProcess(batches)));

report();
const unreached = Object.entries({ ...exercised, ...reach }).flatMap(([name, count]) => (count === 0 ? name : []));
if (first < last) {
  say(`Times that each rule was exercised: ${JSON.stringify(exercised, undefined, 2)}`);
  say(`Seeds that reached: ${JSON.stringify(reach, undefined, 2)}`);
  if (unreached.length > 0) say(`Never exercised or reached: ${unreached.join('; ')}`);
}
const isBlind = unreached.length > 0 && seeds.length >= ENOUGH_TO_REACH_ALL && ONLY === undefined;
process.exitCode = totals.broken > 0 || isBlind ? 1 : 0;
