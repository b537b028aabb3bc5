// `sqlFile` gives a plain string, so that any option can take it. This is how a refusal still finds the file.

const paths = new Map<unknown, string>();

export function rememberFile(text: string, path: string): void {
  paths.set(text, path);
}

/** For each option that is the whole text of a file, that file's path. */
export function filesOf(options: Record<string, unknown>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(options).flatMap(([option, text]) => (paths.has(text) ? [[option, String(paths.get(text))]] : [])),
  );
}
