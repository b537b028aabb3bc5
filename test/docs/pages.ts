import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const inDocs = readdirSync('docs', { recursive: true }).filter((name) => name.endsWith('.md'));
const paths = ['README.md', 'CHANGELOG.md', ...inDocs.map((name) => `docs/${name}`)];

/** The manual's text, by path. */
export const pages = Object.fromEntries(paths.map((path) => [path, readFileSync(path, 'utf8')]));

export function blocks(text, language) {
  return [...text.matchAll(new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\``, 'gm'))].map((match) => match[1]);
}

/** Saves each sample whose first line is its file's name, as a reader would. */
export function saveSamples(text, folder, change = (code) => code) {
  for (const code of [...blocks(text, 'ts'), ...blocks(text, 'python')]) {
    const name = /^(?:\/\/|#) (\S+\.(?:ts|py))\n/.exec(code)?.[1];
    if (!name) continue;
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), change(code));
  }
}
