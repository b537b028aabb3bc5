/** The soak's own code. Its input says how it goes, and what it prints is its ledger. */
export default async function work(input, { key, signal }) {
  console.log(JSON.stringify({ key, input, state: 'running' }));
  await new Promise((resolve) => {
    setTimeout(resolve, input.seconds * 1000);
    signal.addEventListener('abort', resolve);
  });
  const state = signal.aborted ? 'cancelled' : input.fails ? 'failed' : 'succeeded';
  console.log(JSON.stringify({ key, input, state }));
  if (state === 'failed') throw new Error('As planned.');
}
