/** What templates read, so that nothing else is fetched to fill them. */
export interface Uses {
  vars: string[];
  /** Upstream tasks, by their full ids. */
  tasks: string[];
  /** The mapped ones among them whose `outputs` are read. */
  outputs?: string[];
  item?: true;
  event?: true;
  isLatest?: true;
  lastSuccess?: true;
}

export function allUses(parts: readonly Partial<Uses>[]): Uses {
  const all = (field: 'vars' | 'tasks' | 'outputs') => [...new Set(parts.flatMap((part) => part[field] ?? []))];
  return {
    vars: all('vars'),
    tasks: all('tasks'),
    ...(all('outputs').length > 0 && { outputs: all('outputs') }),
    ...(parts.some(({ item }) => item) && { item: true }),
    ...(parts.some(({ event }) => event) && { event: true }),
    ...(parts.some(({ isLatest }) => isLatest) && { isLatest: true }),
    ...(parts.some(({ lastSuccess }) => lastSuccess) && { lastSuccess: true }),
  };
}
