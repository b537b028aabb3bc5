import { eventsAlert } from '../../model/alerts/alert.js';
import { isLoopToTell, LOOP_MESSAGE } from '../../model/events/loops.js';
import { putCopies } from '../../store/alerts.js';
import { wonRace } from '../../store/conflicts.js';
import { getDagState, putDagState } from '../../store/dags.js';
import type { ControlContext } from '../context.js';
import { announce } from './announce.js';
import { copiesFor, stampOf } from './raise.js';

/** Tells of a dag that was held as a possible loop, once the hold has shown that it is one. */
export async function reportLoop(context: ControlContext, dag: string): Promise<void> {
  const state = await getDagState(context.table, dag);
  const { events } = state ?? {};
  if (!state || !events?.echoes || !isLoopToTell(state, context.now())) return;
  const cause = { name: 'EventLoop', message: LOOP_MESSAGE };
  const alerts = copiesFor(context, eventsAlert(stampOf(context), dag, context.now(), cause, 'resumeDag'));
  const told = putDagState({ ...state, events: { ...events, echoes: { ...events.echoes, isTold: true } } }, state);
  if (await wonRace(context.table.commit([told, ...putCopies(alerts)]))) await announce(context, alerts);
}
