/** Works until the test says how it ends, or until it is told to stop. `toldJobs` is the test's ledger. */
export default async function work(_input, { key, signal }) {
  const job = { id: key, state: 'running' };
  globalThis.toldJobs.push(job);
  while (job.state === 'running' && !signal.aborted) await new Promise((resolve) => setTimeout(resolve, 5000));
  if (job.state === 'running') job.state = 'cancelled';
  if (job.state === 'failed') throw new Error('As told.');
}
