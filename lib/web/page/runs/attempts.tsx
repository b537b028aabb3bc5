import type { AttemptDocument, TaskDocument } from '../../../model/run/documents.js';
import { isOver } from '../../../model/run/states.js';
import { useNow } from '../api.js';
import { durationOf, localTime, words } from '../format.js';
import { Fact, OutsideLink, Problem, Track } from '../parts.js';
import { State } from '../state.js';

type ShownAttempt = Omit<AttemptDocument, 'state'> & { state: AttemptDocument['state'] | 'left_running' };

/** A task can end and leave its job running. Nobody follows that job, so it has no known length. */
export function attemptsOf({ attempts, state }: TaskDocument): ShownAttempt[] {
  return attempts.map((attempt) =>
    attempt.state === 'running' && isOver(state)
      ? { ...attempt, state: 'left_running', endedAt: attempt.startedAt }
      : attempt,
  );
}

export function Attempts({ task, timeZone }: { task: TaskDocument; timeZone: string }) {
  const now = useNow();
  const attempts = attemptsOf(task);
  if (attempts.length === 0) {
    const hasChecked = task.waiting?.reason === 'data' || (task.decision !== null && task.decision !== 'marked');
    return <small>{hasChecked ? 'A check that finds nothing is not kept.' : 'No job has been started.'}</small>;
  }
  return (
    <ol class="attempts" aria-label="Attempts" reversed>
      {attempts.toReversed().map((attempt) => (
        <li key={attempt.number} class="attempt">
          <div class="heading">
            <State state={attempt.state} label={`Attempt ${attempt.number} ${words(attempt.state)}`} />
            <small>{attempt.state === 'left_running' ? 'no longer followed' : durationOf(attempt, now)}</small>
          </div>
          <Track spans={[attempt]} all={attempts} now={now} />
          <dl>
            <Fact name="Started">
              {localTime(attempt.startedAt, timeZone)} <small>{words(attempt.decision)}</small>
            </Fact>
            <Fact name="Job">
              <code>{attempt.jobId}</code> {attempt.url && <OutsideLink url={attempt.url}>Open job</OutsideLink>}
            </Fact>
          </dl>
          {/* The task's own error stands above the attempts. */}
          {(attempt !== attempts.at(-1) || attempt.error?.message !== task.error?.message) && (
            <Problem error={attempt.error} />
          )}
        </li>
      ))}
    </ol>
  );
}
