import { RelatchClient } from '../../lib/client/client.js';
import { followBackfill, followRun } from '../../lib/client/follow.js';
import { backfillWithCommands } from '../../lib/model/backfill/documents.js';
import { toLambdaError } from '../../lib/model/format/lambda-errors.js';
import { runWithCommands } from '../../lib/model/run/documents.js';

const PROGRAM = 'relatch';
const asRun = (document) => runWithCommands(PROGRAM, document);
const asBackfill = (document) => document && backfillWithCommands(PROGRAM, document);

/** The client with a shorthand for each operation that tests use. Remedies come worded, as the CLI would show them. */
export class TestClient extends RelatchClient {
  #ask = (name, input = {}, waiting?) =>
    this.call(name, input, waiting).catch((error) => Promise.reject(toLambdaError(PROGRAM, error)));

  deployment = () => this.#ask('deployment');
  readsOnly = async () => (await this.#ask('site')).readsOnly;
  overview = () => this.#ask('overview');
  pools = () => this.#ask('pools');
  webhooks = (options?) => this.#ask('webhooks', options);
  checkCredentials = () => this.#ask('checkCredentials');
  sweep = () => this.#ask('sweep');
  isDead = (execution) => this.#ask('isDead', { execution });

  dags = () => this.#ask('dags');
  dag = (dag) => this.#ask('dag', { dag });
  render = (dag, request?) => this.#ask('render', { dag, ...request });
  setPaused = (dag, paused, options?) => this.#ask(paused ? 'pause' : 'resume', { dag, ...options });

  runs = (dag, page?) => this.#ask('runs', { dag, ...page });
  findRuns = (filter?) => this.#ask('findRuns', filter);
  run = (dag, date, options?) => this.#ask('run', { dag, date, ...options }).then(asRun);
  items = (dag, date, task, page?) => this.#ask('items', { dag, date, task, ...page });
  giveEvent = (dag, event) => this.#ask('giveEvent', { dag, event });
  followRun = (run, options?) => followRun(this, run, options).then(asRun);

  planStart = (dag, request?, requestId?) => this.#ask('planStart', { dag, ...request, requestId });
  startRun = ({ dag, input, requestId }, waiting?) =>
    this.#ask('startRun', { dag, ...input, requestId }, waiting).then(asRun);
  cancelRun = (dag, date, plan?) => this.#ask('cancel', { dag, date, plan }).then(asRun);
  cancelTask = (dag, date, task, options?) => this.#ask('cancel', { dag, date, task, ...options }).then(asRun);
  retryTask = (dag, date, task, options?) => this.#ask('retry', { dag, date, task, ...options }).then(asRun);
  mark = (dag, date, task, state, was?) => this.#ask('mark', { dag, date, task, state, was }).then(asRun);

  previewStart = (dag, request?) => this.#ask('previewStart', { dag, ...request });
  previewRetry = (dag, date, task) => this.#ask('previewRetry', { dag, date, task });
  previewCancel = (dag, date) => this.#ask('previewCancel', { dag, date });
  previewTaskCancel = (dag, date, task) => this.#ask('previewTaskCancel', { dag, date, task });
  previewBackfill = (request) => this.#ask('previewBackfill', request).then(asBackfill);

  backfill = (dag, id?) => this.#ask('backfill', { dag, id }).then(asBackfill);
  backfillSummary = (dag) => this.#ask('backfillSummary', { dag }).then(asBackfill);
  createBackfill = (request, requestId?) => this.#ask('createBackfill', { ...request, requestId }).then(asBackfill);
  changeBackfill = (dag, action, id?) => this.#ask('changeBackfill', { dag, action, id }).then(asBackfill);
  followBackfill = (backfill, options?) => followBackfill(this, backfill, options).then(asBackfill);
}
