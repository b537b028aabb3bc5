import { type CommandAction, choicesOf, type Remedy } from '../../model/remedies.js';
import { href, type Route } from './route.js';

// Where the command line would give a command, the page links to the view that has the button.

type Link = (remedy: Remedy) => [text: string, route: Route];

const ofDag =
  (text: string, view?: string): Link =>
  ({ dag }) => [text, { dag, view }];
const ofRun =
  (verb: string): Link =>
  ({ dag, runId }) => [`${verb} the run of ${dag}`, { dag, run: runId }];
const ofTask =
  (verb: string, rest = ''): Link =>
  ({ dag, runId, task }) => [`${verb} ${task}${rest}`, { dag, run: runId, task }];

const LINKS: Record<CommandAction, Link> = {
  listDags: () => ['see the dags', {}],
  listPools: () => ['see the pools', {}],
  listRuns: ofDag('see the grid'),
  listEvents: ofDag('see the grid'),
  resumeDag: ofDag('resume the dag'),
  resumeDagFromDate: ofDag('resume the dag from a date'),
  showRun: ofRun('open'),
  showLog: ofTask('open'),
  startRun: ofRun('start or continue'),
  rerun: ofRun('rerun'),
  cancelRun: ofRun('cancel'),
  rerunFromTask: ofTask('rerun from'),
  cancelTask: ofTask('cancel'),
  retryTask: ofTask('retry'),
  markSucceeded: ofTask('mark', ' as succeeded'),
  markFailed: ofTask('mark', ' as failed'),
  showBackfill: ofDag('see the backfill', 'backfill'),
  resumeBackfill: ofDag('resume the backfill', 'backfill'),
  cancelBackfill: ofDag('cancel the backfill', 'backfill'),
  backfillFailedDates: ({ dag, from, to }) => ['backfill the failed dates', { dag, view: 'backfill', from, to }],
};

export function Remedies({ of: { remedies } }: { of: { remedies?: Remedy[] } }) {
  return choicesOf(remedies).map((remedy) => {
    const [text, route] = LINKS[remedy.action](remedy);
    return (
      <span key={remedy.label}>
        {' '}
        {remedy.label}: <a href={href(route)}>{text}</a>.
      </span>
    );
  });
}
