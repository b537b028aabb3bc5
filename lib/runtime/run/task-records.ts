import type { RunRecord } from '../../model/format/run-record.js';
import { isBusy, isSettled } from '../../model/run/tries.js';
import type { Table } from '../../store/table.js';
import { getTask, listTasks, type StoredTask } from '../../store/tasks.js';

/** A run's task records, each read when it is first needed. */
export class TaskRecords {
  readonly known = new Map<string, StoredTask | undefined>();
  private isWhole = false;

  constructor(
    private readonly table: Table,
    private readonly run: RunRecord,
  ) {}

  has(id: string): boolean {
    return this.isWhole || this.known.has(id);
  }

  async get(id: string): Promise<StoredTask | undefined> {
    if (!this.has(id)) {
      const read = await getTask(this.table, { ...this.run, task: id });
      // A write of this advance may have overtaken the read.
      if (!this.known.has(id)) this.known.set(id, read);
    }
    return this.known.get(id);
  }

  async all(): Promise<StoredTask[]> {
    if (!this.isWhole) {
      const listed = await listTasks(this.table, this.run);
      this.known.clear();
      for (const task of listed) this.known.set(task.task, task);
      this.isWhole = true;
    }
    return [...this.known.values()].filter((task) => task !== undefined);
  }

  showsRunningTask(): boolean {
    return [...this.known.values()].some(isBusy);
  }

  /**
   * Two advances may each end one of a join's upstream tasks. If each went by its earlier reading of the other's task,
   * both would leave the join waiting. So after its own write, each reads the open tasks again. A task that has ended
   * stays so for as long as the run's record is unchanged.
   */
  forgetOpenTasks(): void {
    this.isWhole = false;
    for (const [id, task] of this.known) if (!isSettled(this.run, task)) this.known.delete(id);
  }
}
