import { basename, join, resolve } from 'node:path';
import { Refusal } from '../../model/errors.js';
import type { GlobalOptions } from '../connection.js';

const STAND_INS_FOLDER = 'relatch.stand-ins';

/** Runs on stand-ins are kept in a folder within the state folder, so that a pretended success never passes for a real one. */
export function statePath({ state = '.relatch', standIns }: GlobalOptions): string {
  if (basename(resolve(state)) !== STAND_INS_FOLDER) return standIns ? join(state, STAND_INS_FOLDER) : state;
  if (standIns) return state;
  throw new Refusal('InvalidInput', `${state} holds runs on stand-ins. Add --stand-ins, or choose another folder.`);
}
