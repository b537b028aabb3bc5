import { exec as importedAtOnce } from 'node:child_process';
import { once } from 'node:events';
import { promisify } from 'node:util';

/** Has a shell start a program that holds a connection to the test for as long as it lives. */
export default async ({ port, waits, lazy }) => {
  // biome-ignore lint/style/useNodejsImportProtocol: users write it both ways
  const exec = lazy ? (await import('child_process')).default.exec : importedAtOnce;
  const { stdout: secret } = await promisify(exec)('printf %s "$SHELL_SECRET"');
  const script = `require('net').connect(${port}, '127.0.0.1', () => console.log('connected'))`;
  await once(exec(`"${process.execPath}" -e "${script}"; true`).stdout, 'data');
  console.log('waiting');
  if (waits) await new Promise((resolve) => setTimeout(resolve, 600_000));
  return { secret };
};
