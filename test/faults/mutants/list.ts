// Each mutant breaks a rule of jobs, runs or periods in one place. `scenario` names crash points that are likely to show
// it; without one, or if they do not, the soak is searched. A number in its place has only the seeds that move
// schedules searched, from that one on. It may also name a story of `stories.ts` or of `judge/planted*.ts`.

const RACE = 'A tick and an old backfill that race for one day';

const inFile = (file, mutants) => mutants.map(([name, from, to, scenario]) => ({ name, file, from, to, scenario }));

const RERUN_FROM = 'A rerun from a task, beside one that has failed';
const JOIN = 'Two tasks that end together, and their join';
const PAST = 'A task that depends on its past';

export const MUTANTS = [
  ...inFile('lib/model/job/phase.ts', [
    [
      'an unanswered submit counts as no job',
      "if (task.intent) return { is: 'submitting', intent: task.intent };",
      '',
      'Databricks run-now',
    ],
  ]),
  ...inFile('lib/model/job/sending.ts', [
    [
      'a submit is sent again before it could show',
      'if (!absenceIsProof) return',
      'if (false) return',
      'Snowflake, where a resend runs again',
    ],
    [
      'a submit without a reply is dropped',
      'if (failure.noEffect && !intent.inDoubt)',
      'if (true)',
      'Databricks run-now',
    ],
    [
      'a resend has a new key',
      'intent: { ...intent, token, sendBy',
      'intent: { ...intent, key: token, token, sendBy',
      'Databricks run-now',
    ],
  ]),
  ...inFile('lib/model/job/rule.ts', [
    [
      'no answer counts as a failed job',
      'const open = task.intent ?? liveJob(task);',
      "if (liveJob(task)) return { task: withOutcome(task, 'failed', error, now) }; const open = task.intent;",
      'Databricks run-now',
    ],
    [
      'a cancel that was sent counts as the end',
      'if (now - since < cancelSeconds * SECOND) return { task, wait: backOffSeconds(since, now) };',
      "return { task: withOutcome(task, 'cancelled', undefined, now) };",
      'A cancelled run',
    ],
    ['a stop leaves the job running', "!(phase.is === 'cancelling' && stopCancels(task))", 'true', 'A cancelled run'],
    [
      'a task succeeds as soon as it has a job',
      '!task.settings.wait && task.decision',
      'task.decision',
      'Databricks run-now',
    ],
    [
      '`ifLost: fail` submits again',
      'giveUp ? withLostJob(before, status.message)',
      "giveUp ? withOutcome(before, 'failed', error, now)",
      'A job that the vendor has forgotten',
    ],
  ]),
  ...inFile('lib/model/job/attempts.ts', [
    [
      'one retry too many',
      'task.retriesUsed >= retries',
      'task.retriesUsed > retries',
      'A run that fails twice and alerts',
    ],
    [
      'one retry too few',
      'task.retriesUsed >= retries',
      'task.retriesUsed + 1 >= retries',
      'A run that fails twice and alerts',
    ],
    [
      'a timeout is a thousand times too long',
      'attempt.timeoutSeconds * SECOND',
      'attempt.timeoutSeconds * SECOND * 1000',
      'A task that times out and is retried',
    ],
    ['a retry has no delay', 'now + retryDelaySeconds * SECOND', 'now', 'A run that fails twice and alerts'],
    [
      'a delay is ten times too long',
      'now + retryDelaySeconds * SECOND',
      'now + retryDelaySeconds * SECOND * 10',
      'A run that fails twice and alerts',
    ],
    [
      'a job from before a rerun decides the task',
      'if (isFromBeforeRerun(task, task.attempt)) return ended;',
      '',
      'rerun after a stop',
    ],
    [
      'a batch that has committed is retried',
      'cause?.unrepeatable ? true : undefined',
      'undefined',
      'A batch that fails after its INSERT',
    ],
  ]),
  ...inFile('lib/model/job/entry.ts', [
    [
      'a new start leaves a live job behind',
      'if (!settings.durable) return abandoned',
      'if (true) return abandoned',
      'start after a stop',
    ],
    [
      'a trigger repeats a batch that has committed',
      'isByPerson(run.start) ||',
      'true ||',
      'trigger of a failed batch',
    ],
    ['a new start repeats a success', 'if (!rerun && staysSucceeded(stored, settings))', 'if (false)', 'continued run'],
    [
      'a rerun repeats nothing',
      'if (!rerun && staysSucceeded(stored, settings))',
      'if (staysSucceeded(stored, settings))',
      'A rerun',
    ],
    ['`rerunFrom` repeats a failed task that it does not lead to', 'isLeftAlone(run, taskId)', 'false', RERUN_FROM],
    [
      'a stop ignores `cancelOnStop`',
      '(task.settings.cancelOnStop || ',
      '(true || ',
      'A stop that leaves its job running',
    ],
  ]),
  ...inFile('lib/model/run/trigger-rules.ts', [
    ['a failed upstream task holds nothing back', 'failed + skipped === 0', 'skipped === 0', 'failure'],
    ['`all_done` needs a success', "case 'all_done':", "case 'all_done': if (failed > 0) return unmet;", 'failure'],
    ['`none_failed` needs a success', "return failed === 0 ? 'runs'", "return failed + skipped === 0 ? 'runs'", JOIN],
    ['`none_failed_min_one_success` runs after a failure', 'failed === 0 && succeeded > 0', 'true', 'trigger rules'],
    ['`one_success` needs none', "return succeeded > 0 ? 'runs'", "return true ? 'runs'", 'trigger rules'],
    ['`one_failed` needs none', "return failed > 0 ? 'runs'", "return true ? 'runs'", JOIN],
    ['`all_failed` runs after a success', 'succeeded + skipped === 0', 'skipped === 0', 'trigger rules'],
  ]),
  ...inFile('lib/model/run/past.ts', [
    ['`dependsOnPast` does not wait', 'if (!past) return', 'if (past?.run.state === "running" || !past) return', PAST],
    ['`dependsOnPast` passes over a failure', "state === 'succeeded' || state === 'skipped'", 'isOver(state)', 'past'],
    [
      'a run gives up its slot for a past that is running',
      'const givesUpSlot = ',
      'const givesUpSlot = true || ',
      PAST,
    ],
  ]),
  ...inFile('lib/model/run/ready.ts', [
    ['a task does not wait for its upstream tasks', 'if (!prerequisites && !task.ready)', 'if (false)', JOIN],
  ]),
  ...inFile('lib/runtime/run/schedule-task.ts', [
    [
      'a launch does not check its run',
      'before, checkRun(run))',
      'before)',
      'A run cancelled as its next task is launched',
    ],
    [
      "a task's dead execution is not replaced",
      " === 'running') return task;",
      ') return task;',
      'A task whose execution died',
    ],
  ]),
  ...inFile('lib/runtime/run/schedule-tasks.ts', [
    ['a join is decided from what was read before', 'records.forgetOpenTasks()', '{}', 'two skips at once'],
  ]),
  ...inFile('lib/runtime/run/advance.ts', [
    ['a mended past tells the next run nothing', 'while (run && hasProgressed &&', 'while (false &&', PAST],
  ]),
  ...inFile('lib/runtime/job/step.ts', [
    ['a send does not check its run', "call === 'send' ? [checkRun(run)] : []", '[]', 'stop before a send'],
  ]),
  ...inFile('lib/store/launches.ts', [
    ["a task's launch outlives its end", 'return task.launch ? [{', 'return task.execution ? [{', JOIN],
  ]),
  ...inFile('lib/store/start-targets.ts', [
    ['a key does not find its run', 'await getRunIdOfKey(table, dag.id, key)', 'undefined', 'keys'],
    ['starts with no date share a run', 'isFree && !own.run ? ofDate : own', 'ofDate', 'undated starts'],
  ]),
  ...inFile('lib/runtime/run/machine.ts', [
    ['a paused dag takes its ticks', "if (slots.state.paused) return 'paused';", '', 'pause'],
  ]),
  ...inFile('lib/model/backfill/dates.ts', [
    ['`reprocess: none` continues failed runs', "backfill.reprocess === 'none' || ", '', 'backfill over a failure'],
  ]),
  ...inFile('lib/model/backfill/backfill.ts', [
    ['a backfill goes on past a date that broke its past', 'return broken && ', 'return false && ', 'stopped backfill'],
  ]),
  ...inFile('lib/model/job/pools.ts', [
    [
      'a pool has one slot too many',
      'const taken = new Set(',
      'size++; const taken = new Set(',
      'A task that waits for a place',
    ],
    [
      'a slot is freed when its task ends',
      'if (!task || !poolSlot) return',
      'if (!task || !poolSlot || isOver(task.state)) return',
      'A place whose job nobody follows',
    ],
  ]),
  ...inFile('lib/model/run/run.ts', [
    [
      '`rerunFrom` leaves the tasks after it',
      'withDownstream(graph, request.rerunFrom)',
      '[request.rerunFrom]',
      RERUN_FROM,
    ],
    ['a run succeeds if any task did', 'counted.every(', 'counted.some(', 'failure'],
    [
      'a rerun keeps its generation',
      'generation: next, rerunGeneration: next,',
      'generation: next, rerunGeneration: 0,',
      'A rerun',
    ],
    [
      'a failed run counts as a success',
      "state: succeeded ? 'succeeded' : otherwise",
      "state: 'succeeded'",
      'A run that fails twice and alerts',
    ],
  ]),
  ...inFile('lib/model/run/tries.ts', [
    ['a stop fences nobody', ' && task.tryId.stopId === run.stop?.id', '', 'A cancelled run'],
    [
      "an earlier start's end counts for this one",
      'return isCurrent(run, task) || (isRetired',
      'return true || (isRetired',
      'continued run',
    ],
  ]),
  ...inFile('lib/model/run/restarts.ts', [
    ['a crash counts as a stop', "? 'stopped' : 'dead'", "? 'stopped' : 'stopped'", 'A run whose execution died'],
    ['a stop counts as a crash', "? 'stopped' : 'dead'", "? 'dead' : 'dead'", 'A run stopped in the console'],
    [
      'a task is given up at its first death',
      'return deaths > (',
      'return true || deaths > (',
      'A task whose execution died',
    ],
  ]),
  ...inFile('lib/model/run/graph-changes.ts', [
    ['`renamedFrom` carries nothing over', 'if (gone.size === 0) return [];', 'return [];', 'renamed task'],
  ]),
  ...inFile('lib/model/run/periods.ts', [
    ["a day's run is looked for by its instant", '!isTick || !isDaily || this.byDate.size === 0', 'true', RACE],
    ['a tick inside an older interval runs again', 'each && each.calendar.intervalStart < at', 'false', 260],
    [
      "a day takes another day's run at its instant",
      'atInstant.calendar.timeZone) === day ?',
      'atInstant.calendar.timeZone) ?',
      290,
    ],
    ['an interval overlaps the one before', ', move), previous));', ', move)));', 285],
    [
      'an interval does not reach back to the old schedule',
      'return isFirst ?',
      'return false ?',
      'move past a new tick',
    ],
  ]),
  ...inFile('lib/model/run/schedule.ts', [
    [
      'a day whose new tick is past is dropped',
      'Math.min(highWater, owedDay - 1)',
      'highWater',
      'A day whose new tick is already past',
    ],
  ]),
  ...inFile('lib/model/backfill/dates.ts', [
    ['a tick does not fence an old backfill', 'return !planned.isTick ||', 'return false; !planned.isTick ||', RACE],
  ]),
  ...inFile('lib/runtime/dags/wait.ts', [
    ["a waiter misses an old schedule's later run", 'return later ?', 'return false ?', 'wait for an old tick'],
  ]),
  ...inFile('lib/model/run/triggered.ts', [
    ["a trigger passes over the day's tick", 'isDaily ? tickOfDay(', 'false ? tickOfDay(', 'retried child'],
    [
      "a triggered run's day is by its own zone",
      '? other.timeZone : timeZone;',
      '? other.timeZone : other.timeZone;',
      615,
    ],
    ['a stale run is joined', 'return upstream.some(', 'return false && upstream.some(', 'stale child'],
    ["a trigger's retry undoes a cancel", 'run.cancelledByTrigger === attemptKey', 'true', 'cancelled child'],
    [
      "a trigger's retry undoes the cancel of a task",
      'if (settled) return',
      'if (false) return',
      'cancelled task of a child',
    ],
  ]),
  ...inFile('lib/model/run/items.ts', [
    ['an item does not wait for its sibling', 'prerequisitesOf(run, dag, id).map(recordOf)', '[]', 'a failed item'],
    [
      'a stop counts an earlier end of an item as cancelled',
      'const item = run.stop &&',
      'const item = false &&',
      'a continued list that is stopped',
    ],
  ]),
  ...inFile('lib/model/run/pass.ts', [
    ['one item too many is active', 'active.length < limit', 'active.length <= limit', 'a failed item'],
    ['the last item of a list is missed', 'active.length === 0', 'active.length <= 1', 'two lists'],
  ]),
  ...inFile('lib/model/run/heads.ts', [
    [
      "a stop loses its pass when a group's other task has ended",
      '...leader.items, mayHaveJobs: true, pass',
      '...leader.items, pass',
      'A stop of a group, of which only a later task has jobs',
    ],
    [
      'new items do not wait for the old list',
      'return head?.items?.mayHaveJobs === true &&',
      'return false &&',
      'A rerun with another list, while a job of the old one runs',
    ],
  ]),
  ...inFile('lib/store/lists.ts', [
    [
      "an item keeps the old list's value",
      'item: { list: list.id, value: await',
      'item: { list: list.id, value: item.item?.value ?? await',
      'two lists',
    ],
  ]),
  ...inFile('lib/runtime/run/schedule-mapped.ts', [
    [
      'items do not follow a rename',
      'await carryItems(mapping);',
      '',
      'A mapped task that is renamed while its items run',
    ],
  ]),
  ...inFile('lib/runtime/run/mark-items.ts', [
    [
      "a pass does not hear of an item's mark",
      'leader && !isOver(leader.state) ?',
      'false ?',
      'an item marked while others run',
    ],
  ]),
  ...inFile('lib/model/run/timeout.ts', [
    [
      'a run times out at any advance',
      'if (now < runningSince + timeoutSeconds * SECOND) return undefined;',
      '',
      'a run out of time',
    ],
  ]),
  ...inFile('lib/runtime/events/receive.ts', [
    ['an event that can have no run is dropped', 'await keepEvent(context, call, errorInfo(error));', '', 'events'],
  ]),
  ...inFile('lib/runtime/run/dag-slots.ts', [
    [
      "a paused dag starts an event's run",
      "state.paused ? ['hand']",
      "state.paused ? ['hand', 'event']",
      'events of a paused dag',
    ],
  ]),
];
