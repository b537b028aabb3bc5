/** Fargate's sizes: for each number of vCPUs, the least and the most gigabytes, and the step between them. */
const SIZES = [
  { cpu: 0.25, least: 0.5, most: 2, step: 1 },
  { cpu: 0.5, least: 1, most: 4, step: 1 },
  { cpu: 1, least: 2, most: 8, step: 1 },
  { cpu: 2, least: 4, most: 16, step: 1 },
  { cpu: 4, least: 8, most: 30, step: 1 },
  { cpu: 8, least: 16, most: 60, step: 4 },
  { cpu: 16, least: 32, most: 120, step: 8 },
];

export const CPUS = SIZES.map(({ cpu }) => cpu);

/** The smallest size with at least that much memory, in ECS's units. Undefined if these vCPUs cannot have so much. */
export function fargateSize({ cpu, memoryGb = 0 }: { cpu?: number; memoryGb?: number }) {
  const size = SIZES.find((each) => (cpu === undefined ? each.cpu >= 1 : each.cpu === cpu) && memoryGb <= each.most);
  if (!size) return undefined;
  const gigabytes = memoryGb <= size.least ? size.least : Math.ceil(memoryGb / size.step) * size.step;
  return { cpu: `${size.cpu * 1024}`, memory: `${gigabytes * 1024}` };
}

export function mostMemoryGb(cpu = 16): number | undefined {
  return SIZES.find((each) => each.cpu === cpu)?.most;
}
