import type { ItemList } from '../../model/format/items.js';
import type { TaskRecord } from '../../model/format/task-record.js';
import { sharedList } from '../../model/run/heads.js';
import type { Situation } from '../../model/run/ready.js';
import { checkRun } from '../../store/runs.js';
import { checkTask, type StoredTask } from '../../store/tasks.js';
import { save } from '../job/save.js';
import type { Advance } from './schedule-task.js';

/** The heads of the tasks that share a `forEach`, as one advance knows them. */
export class Mapping {
  readonly leaderId: string;

  constructor(
    readonly advance: Advance,
    readonly members: readonly string[],
  ) {
    this.leaderId = members[0] ?? '';
  }

  get situation(): Situation {
    const { context, run } = this.advance;
    return { run, dag: context.deployment.dag(run.dag), now: context.now() };
  }

  head(id: string): StoredTask | undefined {
    return this.advance.records.known.get(id);
  }

  get heads(): (StoredTask | undefined)[] {
    return this.members.map((id) => this.head(id));
  }

  get leader(): StoredTask | undefined {
    return this.head(this.leaderId);
  }

  get list(): ItemList | undefined {
    return sharedList(this.advance.run, this.heads);
  }

  /** Whether any of their items may have a job. */
  get mayHaveJobs(): boolean {
    return this.heads.some((head) => head?.items?.mayHaveJobs);
  }

  /**
   * Changes the heads one by one, and the leader last, so that whoever finds it unchanged after a crash does the rest.
   * Each write checks the leader. Otherwise an advance that had read it earlier could undo what a later one has stored.
   */
  async update(change: (id: string, stored: StoredTask | undefined) => TaskRecord | undefined): Promise<void> {
    const { context, run, records } = this.advance;
    for (const id of this.members.toReversed()) {
      const [stored, leader] = [this.head(id), id === this.leaderId ? undefined : this.leader];
      const next = change(id, stored);
      const checks = [checkRun(run), ...(leader ? [checkTask(leader)] : [])];
      if (next) records.known.set(id, await save(context, { ...next, launch: undefined }, stored, ...checks));
    }
  }
}
