import { resolve } from 'node:path';
import { startVitest } from 'vitest/node';
import { CHANGES, MUTANTS, type Mutant, OPT_OUT } from './mutate-list.js';

// Takes each guard out of lib/store in turn, and shows the test that then fails. The edit is made as a module is
// loaded, so no file changes. ONLY=words picks some.

const TESTS = ['test/store/engine.test.ts', 'test/faults/guards.test.ts'];

/** The titles of the tests that fail. A file that does not even load has caught nothing. */
async function failures(mutant?: Mutant): Promise<string[]> {
  const transform = (source: string, id: string) => {
    const edited = mutant && id === resolve(mutant.file) ? mutant.edit(source) : source;
    return id === resolve(CHANGES) ? OPT_OUT.edit(edited) : edited;
  };
  const options = { run: true, bail: 1, maxWorkers: 1, reporters: [{}] };
  const vitest = await startVitest('test', TESTS, options, {
    plugins: [{ name: 'mutant', enforce: 'pre', transform }],
  });
  await vitest.close();
  const modules = vitest.state.getTestModules();
  const [broken] = modules.flatMap((module) => module.errors());
  if (broken || modules.length === 0) throw new Error(`The tests did not run: ${broken?.message}`);
  return modules.flatMap((module) => [...module.children.allTests('failed')]).map(({ fullName }) => fullName);
}

const [failing] = await failures();
if (failing) throw new Error(`This fails with every guard in place: ${failing}`);

const chosen = MUTANTS.filter(({ name }) => new RegExp(process.env.ONLY ?? '').test(name));
let caught = 0;
for (const mutant of chosen) {
  const [test] = await failures(mutant);
  if (test) caught++;
  console.log(`${mutant.name}\n    ${test ? `caught by: ${test}` : 'SURVIVED'}`);
}
console.log(`${caught} of ${chosen.length} mutants were caught.`);
process.exitCode = caught === chosen.length ? 0 : 1;
