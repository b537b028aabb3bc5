import { setTimeout } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { report } from './report.js';
import { startStandIns } from './stand-ins.js';

const { values } = parseArgs({ options: { 'stand-ins': { type: 'boolean' } } });
const standIns = values['stand-ins'] ? await startStandIns({ plan: () => ({ seconds: 3 }) }) : undefined;
if (standIns) console.log('These are the stand-ins. What holds here says nothing about the real vendors.');

const time = { now: Date.now, sleep: (seconds) => setTimeout(seconds * 1000) };
const allHeld = await report(standIns?.env ?? process.env, console.log, { time, quietSeconds: standIns ? 1 : 60 });
await standIns?.close();
process.exitCode = allHeld ? 0 : 1;
