// Loads a bundle in a new process, as a cold Lambda does, handles one event, and prints what that took.
const [file, event] = process.argv.slice(2);
const began = { time: performance.now(), cpu: process.cpuUsage() };

function soFar() {
  const { user, system } = process.cpuUsage(began.cpu);
  const residentMb = process.memoryUsage.rss() / 2 ** 20;
  return { ms: performance.now() - began.time, cpuMs: (user + system) / 1000, residentMb };
}

const { handler } = require(file);
const loaded = soFar();
handler(JSON.parse(event)).then(async (result) => {
  const handled = soFar();
  const warm = performance.now();
  await handler(JSON.parse(event));
  console.log(JSON.stringify({ loaded, handled, warmMs: performance.now() - warm, result }));
  process.exit();
});
