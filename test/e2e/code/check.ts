class BadCount extends Error {}

export function check(count: number): void {
  if (count < 0) throw new BadCount(`${count} files`);
}
