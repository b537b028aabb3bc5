import { pagerDuty, slack } from '../../../lib/index.js';
import { PagerDutyStandIn, SlackStandIn } from '../../../lib/testing/index.js';

/** For the props of an app, and the options of its dags, that is to send every kind of alert everywhere. */
export const NOTIFY = { notify: [slack(), pagerDuty()] };
export const EVERY_ALERT = {
  alertOn: ['run_failed', 'task_failed', 'retry', 'late', 'recovered'],
  lateAfterSeconds: 240,
};

/** The stand-ins of an app's destinations, by the names of their secrets. */
export async function openDestinations({ notify }, now) {
  return notify ? { slack: await SlackStandIn.start({ now }), pagerduty: await PagerDutyStandIn.start({ now }) } : {};
}
