// A message never spells out a command, because it cannot know which Relatch its reader must reach: a deployed one, or
// one on the embedded engine. It carries remedies instead. The CLI words each as a command with the user's flags, the
// page shows a link, and the functions word it for the AWS console and for alerts. The page loads this file, so
// the schema is in `format/common.ts`: the page's content policy refuses zod.

/** What a remedy is applied to. `from` and `to` are a backfill's range. */
type Subject = Partial<Record<'dag' | 'runId' | 'task' | 'from' | 'to', string>>;

/** Each action as one command line, without the program. The names are stored, so none may be removed. */
const COMMANDS = {
  listDags: () => 'dags',
  listRuns: ({ dag }) => `runs ${dag}`,
  listEvents: ({ dag }) => `events list ${dag}`,
  listPools: () => 'pools',
  resumeDag: ({ dag }) => `resume ${dag}`,
  resumeDagFromDate: ({ dag }) => `resume ${dag} --from DATE`,
  showRun: ({ dag, runId }) => `show ${dag} ${runId}`,
  showLog: ({ dag, runId, task }) => `logs ${dag} ${runId} ${task}`,
  startRun: ({ dag, runId }) => `run ${dag} --date ${runId}`,
  rerun: ({ dag, runId }) => `run ${dag} --date ${runId} --rerun`,
  rerunFromTask: ({ dag, runId, task }) => `run ${dag} --date ${runId} --rerun-from ${task}`,
  cancelRun: ({ dag, runId }) => `cancel ${dag} ${runId}`,
  cancelTask: ({ dag, runId, task }) => `cancel ${dag} ${runId} --task ${task}`,
  retryTask: ({ dag, runId, task }) => `retry ${dag} ${runId} ${task}`,
  markSucceeded: ({ dag, runId, task }) => `mark ${dag} ${runId} ${task} succeeded`,
  markFailed: ({ dag, runId, task }) => `mark ${dag} ${runId} ${task} failed`,
  showBackfill: ({ dag }) => `backfill show ${dag}`,
  resumeBackfill: ({ dag }) => `backfill resume ${dag}`,
  cancelBackfill: ({ dag }) => `backfill cancel ${dag}`,
  backfillFailedDates: ({ dag, from, to }) => `backfill create ${dag} --from ${from} --to ${to} --reprocess failed`,
} satisfies Record<string, (subject: Subject) => string>;

export type CommandAction = keyof typeof COMMANDS;

/** The actions that leave a choice, with a label for each way. A command line can do only one thing. */
const CHOICES = {
  markTask: {
    startRun: 'To ask once more',
    markSucceeded: 'Or, if its work was done',
    markFailed: 'Or, if it was not',
  },
  manageBackfill: {
    showBackfill: 'To see it',
    resumeBackfill: 'To go on with it, if it is paused',
    cancelBackfill: 'To cancel it',
  },
} satisfies Record<string, Partial<Record<CommandAction, string>>>;

export type RemedyAction = CommandAction | keyof typeof CHOICES;

export const REMEDY_ACTIONS = Object.keys({ ...COMMANDS, ...CHOICES }) as RemedyAction[];

/** Something that a person can do about an error or a wait. */
export type Remedy = Subject & {
  /** Leads up to the command or the link, as in "To mend it". */
  label: string;
  action: RemedyAction;
};

export interface Explanation {
  message: string;
  remedies?: Remedy[];
}

/** `subject` may be a whole record. Only the fields that name it are kept. */
export function remedy(label: string, action: RemedyAction, { dag, runId, task, from, to }: Subject = {}): Remedy {
  return { label, action, dag, runId, task, from, to };
}

/** For a task whose job may or may not have done its work. */
export function askAgainOrMark(task: Subject): Remedy {
  return remedy('Start the run again to ask once more, or settle it', 'markTask', task);
}

const isCommand = (action: RemedyAction): action is CommandAction => Object.hasOwn(COMMANDS, action);

/** The remedies as a person is offered them: one for each choice. */
export function choicesOf(remedies: readonly Remedy[] = []): (Remedy & { action: CommandAction })[] {
  return remedies.flatMap(({ action, ...rest }) =>
    isCommand(action)
      ? { ...rest, action }
      : Object.entries(CHOICES[action]).map(([way, label]) => ({ ...rest, label, action: way as CommandAction })),
  );
}

/** `program` is how the command begins, such as `relatch --local`. */
export function commandFor(program: string, action: CommandAction, subject: Subject = {}): string {
  // A shell would read an item's brackets as a pattern of file names.
  const task = subject.task?.includes('[') ? `"${subject.task}"` : subject.task;
  return `${program} ${COMMANDS[action]({ ...subject, task })}`;
}

/** The message, followed by each remedy as a command to paste. A command ends its line, so add nothing after it. */
export function textWithCommands(program: string, { message, remedies }: Explanation): string {
  const commands = choicesOf(remedies).map((each) => `${each.label}: ${commandFor(program, each.action, each)}`);
  const gap = message.includes('\n') ? '\n' : ' ';
  return commands.length === 0 ? message : `${message}${gap}${commands.join('\n')}`;
}

/** An error or a wait whose remedies have become part of its message. */
export function withCommands<Explained extends Explanation>(program: string, explained: Explained): Explained {
  return { ...explained, message: textWithCommands(program, explained), remedies: undefined };
}
