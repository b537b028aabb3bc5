import { templates } from './templates.js';
import '../support/offline.js';
import { Argument, Command, InvalidArgumentError } from 'commander';
import { backfillAgainstRelease } from './against-release.js';
import { bundle } from './bundle.js';
import { contention } from './contention.js';
import { delays } from './delays.js';
import { formatFigure, misses } from './figure.js';
import { grid } from './grid.js';
import { history } from './history.js';
import { itemGrowth } from './items.js';
import { baselines, idle, month, webhooks } from './month.js';
import { overhead } from './overhead.js';
import { python } from './python.js';

/** In running order. The timed sections come first, before the others have warmed up the process. */
const SECTIONS = {
  backfill: backfillAgainstRelease,
  python,
  bundle,
  grid,
  overhead,
  items: itemGrowth,
  templates,
  contention,
  delays,
  history,
  idle,
  baselines,
  month,
  webhooks,
};

const wholeNumber = (most: number) => (text: string) => {
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= most) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from 1 to ${most}.`);
};

const command = new Command('npm run bench --')
  .description('Measures Relatch on the embedded engine. Exits with 1 if a figure misses its target.')
  .addArgument(new Argument('[sections...]', 'what to measure; all of them by default').choices(Object.keys(SECTIONS)))
  .option('--seed <n>', "seeds the jobs' durations and the jitter", wholeNumber(2 ** 31), 1)
  .option('--days <n>', 'runs only the first days of the month, and scales their cost', wholeNumber(30), 30)
  .option('--sdk', 'runs the month and its baselines through the real AWS SDK: the same counts, more slowly')
  .parse();

const missed: string[] = [];
for (const [name, measure] of Object.entries(SECTIONS)) {
  if (command.args.length > 0 && !command.args.includes(name)) continue;
  console.log(`\n${name}`);
  const figures = await measure(command.opts());
  for (const figure of figures) console.log(formatFigure(figure));
  if (figures.some(misses)) missed.push(name);
}
console.log(missed.length > 0 ? `\nTargets were missed in: ${missed.join(', ')}.` : '\nNo target was missed.');
process.exitCode = missed.length > 0 ? 1 : 0;
