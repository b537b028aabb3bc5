import { existsSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';

export default async ({ gate }, { attempt }) => {
  if (attempt === 1) throw new Error('The first attempt fails');
  for (let line = 1; line <= 5000; line++) console.log(`line ${line} <b>`);
  while (!existsSync(gate)) await pause(50);
  console.log('after the gate');
};
