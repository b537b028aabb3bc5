import * as z from 'zod';
import { Refusal, within } from '../errors.js';
import { LIMITS } from '../limits.js';
import { parseOrRefuse, strictKeys } from '../parsing.js';
import { applyVendorDefaults } from './defaults.js';
import { type Group, isGroup, type Members } from './group.js';
import { groupOf, isInGroup, resolveId } from './ids.js';
import { checkCount, checkName } from './names.js';
import { limitPassedBy } from './size.js';
import { settingsShape, type Task } from './task.js';

// Groups exist only in what users write. This turns them into one flat graph of tasks with full ids.

export interface FlatDag {
  /** Each has the defaults of its groups, and in `after` only the full ids of tasks. */
  tasks: Record<string, Task>;
  /** Inner groups come before the one that holds them. */
  groups: Map<string, Group['group']>;
}

export const membersSchema = z.custom<Members>(
  (tasks) => typeof tasks === 'object' && tasks !== null && !Array.isArray(tasks),
  'give an object of tasks by id, such as { load: airbyteSync(...) }',
);

const afterSchema = z.array(z.string(), 'give a list of task ids');

const groupSchema = strictKeys({
  tasks: membersSchema,
  after: afterSchema.optional(),
  when: z.unknown().optional(),
  triggerRule: settingsShape.triggerRule,
  defaults: z.unknown().optional(),
  forEach: z.unknown().optional(),
  maxActiveItems: z.unknown().optional(),
});

export function flatten(subject: string, members: Members): FlatDag {
  const [tasks, groups] = [new Map<string, Task>(), new Map<string, Group['group']>()];
  const about = (id: string) => `${subject}, ${groups.has(id) ? 'group' : 'task'} "${id}"`;

  function collect(given: Members, group?: string): void {
    checkCount(subject, 'tasks', tasks.size + Object.keys(given).length, LIMITS.tasksPerDag);
    for (const [name, member] of Object.entries(given)) {
      const id = group === undefined ? name : `${group}.${name}`;
      within(`${subject}, ${isGroup(member) ? 'group' : 'task'} "${id}"`, () => checkMember(name, id, member));
      if (isGroup(member)) {
        collect(member.group.tasks, id);
        groups.set(id, member.group);
      } else tasks.set(id, member);
    }
  }
  collect(members);

  const fullIds = (id: string, names: readonly string[] = []) =>
    within(about(id), () => names.map((name) => fullId(name, id, { tasks, groups })));
  const after = new Map([...tasks].map(([id, task]) => [id, fullIds(id, task.after)]));
  for (const [group, options] of groups) {
    const inside = [...tasks].filter(([id]) => isInGroup(id, group));
    const isFirst = (id: string) => !after.get(id)?.some((other) => isInGroup(other, group));
    const ruled = inside.map(([id, task]) => [id, isFirst(id) ? withRule(task, options) : task] as const);
    for (const [id] of inside.filter(([id]) => isFirst(id))) after.get(id)?.push(...fullIds(group, options.after));
    const [filled, general] = applyVendorDefaults(about(group), Object.fromEntries(ruled), options.defaults);
    for (const [id, task] of Object.entries(filled))
      tasks.set(id, { ...task, settings: { ...general, ...task.settings } });
  }
  for (const group of groups.keys()) followLastTasks(group, after);
  const flat = [...tasks].map(([id, task]) => [id, { ...task, after: [...new Set(after.get(id))] }]);
  return { tasks: Object.fromEntries(flat), groups };
}

function checkMember(name: string, id: string, member: Task | Group): void {
  checkName(isGroup(member) ? 'group' : 'task', name);
  checkCount('Its id', 'characters', id.length, LIMITS.fullIdLength);
  if (!isGroup(member) && typeof member?.connector !== 'string') {
    throw new Refusal('InvalidDag', 'This is not a task. Make it with a function such as airbyteSync({ ... }).');
  }
  const limitPassed = isGroup(member) ? limitPassedBy({ ...member.group, tasks: undefined }) : member.limitPassed;
  if (limitPassed) throw new Refusal('LimitExceeded', limitPassed);
  if (!isGroup(member)) return void parseOrRefuse(afterSchema, member.after, 'InvalidDag', 'after');
  const { tasks } = parseOrRefuse(groupSchema, member.group, 'InvalidDag', 'Bad option');
  if (Object.keys(tasks).length === 0) throw new Refusal('InvalidDag', 'It has no tasks. Add at least one to `tasks`.');
}

/** What a name in the `after` of a task or a group means. It never means that task or group itself, if anything else fits. */
function fullId(name: string, of: string, { tasks, groups }: Record<'tasks' | 'groups', Map<string, unknown>>): string {
  const exists = (id: string) => tasks.has(id) || groups.has(id);
  const id =
    resolveId(name, groupOf(of), (each) => each !== of && exists(each)) ?? resolveId(name, groupOf(of), exists);
  if (id !== undefined && (isInGroup(of, id) || isInGroup(id, of))) {
    throw new Refusal('InvalidDag', `It follows "${id}", but one of the two holds the other, so neither could begin.`);
  }
  if (id !== undefined) return id;
  const known = [...tasks.keys(), ...groups.keys()].join(', ');
  throw new Refusal('InvalidDag', `It follows "${name}", which is not a task. The tasks are ${known}.`);
}

/** A group's trigger rule is that of its first tasks, as its `after` is. */
function withRule(task: Task, { triggerRule }: Group['group']): Task {
  return triggerRule ? { ...task, settings: { triggerRule, ...task.settings } } : task;
}

/** To follow a group is to follow those of its tasks that no other in it follows. */
function followLastTasks(group: string, after: Map<string, string[]>): void {
  const inside = [...after].filter(([id]) => isInGroup(id, group));
  const followed = new Set(inside.flatMap(([, upstream]) => upstream));
  const last = inside.flatMap(([id]) => (followed.has(id) ? [] : id));
  for (const [id, upstream] of after)
    after.set(
      id,
      upstream.flatMap((other) => (other === group ? last : other)),
    );
}
