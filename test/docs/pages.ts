import { readdirSync, readFileSync } from 'node:fs';

const paths = ['README.md', ...readdirSync('docs').flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : []))];

/** The manual's text, by path. */
export const pages = Object.fromEntries(paths.map((path) => [path, readFileSync(path, 'utf8')]));

export function blocks(text, language) {
  return [...text.matchAll(new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\``, 'gm'))].map((match) => match[1]);
}
