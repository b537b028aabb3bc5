import { execSync } from 'node:child_process';

export default async ({ does }) => {
  const token = process.env.TOKEN;
  execSync('echo "began with $TOKEN"', { stdio: 'inherit' });
  if (does === 'block') execSync('sleep 2');
  if (does === 'exit') process.exit(1);
  if (does === 'throw') throw new Error(`refused ${token}`);
  if (does === 'stray') {
    Promise.reject(new Error('stray'));
    await new Promise((resolve) => setTimeout(resolve, 60_000));
  }
  return does === 'leak' ? { token } : { length: token.length };
};
