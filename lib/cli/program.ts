import { Argument, Command, Option } from 'commander';
import { REPROCESS } from '../model/format/backfill-record.js';
import { RUN_STATES } from '../model/format/common.js';
import { LIMITS } from '../model/limits.js';
import { collectIds, nonBlank, paramsArgument, wholeNumber } from './arguments.js';
import * as backfills from './commands/backfills.js';
import * as dags from './commands/dags.js';
import * as events from './commands/events.js';
import { init } from './commands/init.js';
import { logs } from './commands/logs.js';
import { cancelTask, retry } from './commands/one-task.js';
import { pools } from './commands/pools.js';
import { render } from './commands/render.js';
import * as runs from './commands/runs.js';
import { dev, ui } from './commands/serve.js';
import { webhooks } from './commands/webhooks.js';
import { ownPackage } from './own-package.js';
import type { Session } from './session.js';
import { freeText, stateFolder } from './swallowed-words.js';

const EXIT_CODES =
  '\nExit codes: 0 done, 1 the work that was followed failed or was cancelled, 2 bad input, 3 conflict.';

/** The last words of the commands that start jobs, or say what jobs would be sent and whether they could be. */
const USING_THE_APP = ['run', 'retry', 'create', 'resume', 'replay', 'render', 'check'];

const paramsOption = () =>
  new Option('--params <json>', "values for the dag's params, as a JSON object").argParser(paramsArgument);
const detachOption = () => new Option('--detach', 'return once it has started, without following it');
const portOption = () =>
  new Option('--port <n>', "the web page's port (default: a free one)").argParser(wholeNumber(0, 65_535));

function onDag(parent: Command, name: string, description: string): Command {
  return parent.command(name).description(description).argument('<dag>', "the dag's id", nonBlank);
}

function runCommand(parent: Command, name: string, description: string): Command {
  return onDag(parent, name, description).argument('<date>', "the run's logical date or id");
}

export function buildProgram(session: Session): Command {
  const program = new Command('relatch')
    .description('Durable Airbyte, Snowflake and Databricks jobs on AWS Step Functions')
    .version(ownPackage().version)
    .option('--local', 'run the app on the embedded engine, by default against your real vendors')
    .addOption(
      new Option('--stand-ins', 'with --local: pretend to run the jobs, with no secret or account').conflicts('aws'),
    )
    .option('--aws', 'with --local: let AWS tasks and your code reach your AWS account')
    .option('--app <cmd>', "with --local: the app's command, file or cloud assembly (default: from cdk.json)", freeText)
    .option('--state <dir>', "with --local: the engine's state folder (default: .relatch)", stateFolder)
    .option('--stack <stack>', 'with --local: which stack, if several have a Relatch of one name', freeText)
    .option('--name <name>', 'which Relatch (default: RELATCH_NAME, else relatch)', freeText)
    .option('--json', 'print one JSON document; progress goes to standard error')
    .addHelpText('after', EXIT_CODES)
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: () => {} })
    .exitOverride()
    .hook('preAction', (root, command) => {
      Object.assign(session.options, root.opts());
      session.usesApp = USING_THE_APP.includes(command.name());
    });

  program
    .command('dags')
    .description('list the dags')
    .action(() => dags.dags(session));
  addRunCommands(program, session);
  onDag(program, 'pause', "hold a dag's schedule").action((dag) => dags.pause(session, dag));
  onDag(program, 'resume', "let a dag's schedule go on")
    .option('--from <date>', 'start no tick before this date')
    .option('--dry-run', 'only count the runs that it would start')
    .action((dag, options) => dags.resume(session, dag, options));
  program
    .command('pools')
    .description("show who holds each pool's slots, and who waits")
    .action(() => pools(session));
  program
    .command('webhooks')
    .description("show each vendor's webhook address, and how to set it up")
    .option('--rotate', 'replace all the addresses')
    .action((options) => webhooks(session, options));
  addBackfillCommands(program.command('backfill').description('run a dag over a range of past dates'), session);
  addEventCommands(program.command('events').description('work with the events that could not start a run'), session);
  program
    .command('credentials')
    .description("work with the vendors' credentials")
    .command('check')
    .description('try all the credentials that the dags use, without starting a job')
    .action(() => dags.checkCredentials(session));
  program
    .command('init')
    .description('write an app with one dag and its test into this folder')
    .option('--typescript', 'write it in TypeScript (default: JavaScript)')
    .option('--python', 'give the dag a Python task (default: an Airbyte sync)')
    .action((options) => init(session, options));
  program
    .command('dev')
    .description('run the local engine in the foreground, with the web page')
    .addOption(portOption())
    .option('--schedules', "fire the dags' schedules too, which starts real jobs")
    .action((options) => dev(session, options));
  program
    .command('ui')
    .description('serve the web page for a deployed stack')
    .addOption(portOption())
    .action((options) => ui(session, options));
  return program;
}

function addRunCommands(program: Command, session: Session): void {
  onDag(program, 'run', 'start or continue a run, and follow it')
    .option('--date <date>', "the logical date, or a run's id (default: a new run for this instant)")
    .option('--key <key>', 'give it a run of its own, or continue the run that has this key', freeText)
    .addOption(paramsOption())
    .addOption(new Option('--rerun', 'start every task afresh').conflicts('rerunFrom'))
    .option('--rerun-from <task>', 'start this task and those after it afresh', freeText)
    .addOption(
      new Option('--event <file>', 'take the event in this file, as if EventBridge had delivered it')
        .argParser(nonBlank)
        .conflicts(['date', 'key', 'params', 'rerun', 'rerunFrom']),
    )
    .addOption(detachOption())
    .action((dag, { event, ...options }) =>
      event === undefined ? runs.run(session, dag, options) : events.runOnEvent(session, dag, event, options.detach),
    );
  program
    .command('runs')
    .description("list one dag's runs, or those of all dags, newest first")
    .argument('[dag]', "the dag's id (default: every dag)", nonBlank)
    .option('--status <state>', `only runs in this state (${RUN_STATES.join(', ')}); may be repeated`, collectIds)
    .option('--since <when>', 'only runs that started since a date, or a time ago such as 12h or 7d', nonBlank)
    .option('--tag <tag>', 'only runs of the dags with this tag', freeText)
    .option('--limit <n>', 'how many (default: 25)', wholeNumber(1, 1000))
    .option('--before <date>', 'only runs before this date or run')
    .action((dag, options) => runs.runs(session, dag, options));
  onDag(program, 'render', "show each task's options with their templates filled in, and send nothing")
    .option('--date <date>', 'the logical date (default: this instant)')
    .addOption(paramsOption())
    .action((dag, options) => render(session, dag, options));
  runCommand(program, 'show', 'show a run and its tasks')
    .option('--requests', 'also show what each task sent, such as its SQL')
    .action((dag, date, options) => runs.show(session, dag, date, options));
  runCommand(program, 'logs', "show what a task's code has printed")
    .argument('<task>', "the task's id", nonBlank)
    .option('--attempt <n>', 'which attempt (default: the latest)', wholeNumber(1, 1_000_000))
    .option('--follow', 'go on showing new lines until the task is over')
    .action((dag, date, task, options) => logs(session, { dag, date, task, ...options }));
  runCommand(program, 'retry', 'try one failed task again while the others go on, and follow the run')
    .argument('<task>', "the task's id", nonBlank)
    .addOption(detachOption())
    .action((dag, date, task, options) => retry(session, dag, date, task, options));
  runCommand(program, 'cancel', 'stop a run and cancel its jobs')
    .option('--task <task>', 'cancel this task alone; the others go on', nonBlank)
    .action((dag, date, { task }) =>
      task === undefined ? runs.cancel(session, dag, date) : cancelTask(session, dag, date, task),
    );
  runCommand(program, 'mark', 'settle a task that you dealt with by hand')
    .argument('<task>', "the task's id", nonBlank)
    .addArgument(new Argument('<state>', 'its outcome').choices(['succeeded', 'failed']))
    .action((dag, date, task, state) => runs.mark(session, dag, date, task, state));
  runCommand(program, 'dismiss', 'put aside a failure that needs no rerun; the run stays failed')
    .option('--note <text>', 'why, for those who look at the run', freeText)
    .action((dag, date, options) => runs.dismiss(session, dag, date, options));
}

function addBackfillCommands(backfill: Command, session: Session): void {
  onDag(backfill, 'create', 'create a backfill, and follow it')
    .requiredOption('--from <date>', 'the first date')
    .requiredOption('--to <date>', 'the last date, which is included')
    .addOption(new Option('--reprocess <which>', 'existing runs to run again (default: none)').choices(REPROCESS))
    .option('--max-active-runs <n>', "runs at once (default: the dag's figure)", wholeNumber(1, LIMITS.activeRuns))
    .option('--backwards', 'run the latest date first')
    .addOption(paramsOption())
    .option('--skip <task>', 'leave a task out; may be repeated', (text, earlier?: string[]) =>
      collectIds(freeText(text), earlier),
    )
    .option('--dry-run', 'show what each date would do, and write nothing')
    .option('--paused', 'create it paused')
    .addOption(detachOption())
    .action((dag, options) => backfills.create(session, dag, options));
  onDag(backfill, 'list', "list the dag's backfills, newest first").action((dag) => backfills.list(session, dag));
  onDag(backfill, 'show', 'show the active backfill, else the latest')
    .option('--id <id>', 'show this one', nonBlank)
    .action((dag, options) => backfills.show(session, dag, options));
  onDag(backfill, 'pause', 'start no more of its runs').action((dag) => backfills.pause(session, dag));
  onDag(backfill, 'resume', 'go on with a paused or interrupted backfill, and follow it')
    .addOption(detachOption())
    .action((dag, options) => backfills.resume(session, dag, options));
  onDag(backfill, 'cancel', 'stop its runs and cancel their jobs').action((dag) => backfills.cancel(session, dag));
}

function addEventCommands(parent: Command, session: Session): void {
  onDag(parent, 'list', "list a dag's kept events and why each was kept, oldest first")
    .option('--limit <n>', 'how many (default: 25)', wholeNumber(1, 1000))
    .option('--after <id>', 'only those after this one', nonBlank)
    .action((dag, options) => events.listEvents(session, dag, options));
  onDag(parent, 'replay', 'try to give kept events their runs')
    .argument('[id]', "the event's id (default: all of them)", nonBlank)
    .action((dag, id) => events.settleEvents(session, 'replay', dag, id));
  onDag(parent, 'discard', 'delete a kept event')
    .argument('<id>', "the event's id", nonBlank)
    .action((dag, id) => events.settleEvents(session, 'discard', dag, id));
}
