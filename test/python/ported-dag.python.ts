import { join, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { PostgresStandIn, runDag } from '../../lib/testing/index.js';
import { pages, saveSamples } from '../docs/pages.js';
import { folderWith } from './support.js';

const project = folderWith({
  'py/partner.py': `import os
def find(day):
    assert os.environ["PARTNER_TOKEN"] == "a token"
    return [f"{day}/a.csv", f"{day}/b.csv"]
def copy(name):
    return name
`,
  'dbt/dbt_project.yml': 'name: shop\nprofile: shop\n',
  'dbt/profiles.yml': 'shop: {}\n',
});

test("the manual's ported dag loads the day before its tick, as it did in Airflow 2", async () => {
  saveSamples(pages['docs/start/airflow.md'], project, (code) =>
    code.replace("'relatch'", `'${resolve('lib/index.js')}'`),
  );
  const { partner } = await import(join(project, 'partner.ts'));
  const postgres = await PostgresStandIn.start();
  onTestFinished(() => postgres.close());

  const credentials = { partner: { token: 'a token' }, postgres: postgres.credentials };
  const run = await runDag(partner, { date: '2026-03-02', credentials, results: { models: {} } });

  expect(run.state).toBe('succeeded');
  expect(run.tasks.copy.items.map(({ output }) => output.result)).toEqual(['2026-03-01/a.csv', '2026-03-01/b.csv']);
  expect(postgres.committed.flatMap(({ request }) => request.statements)).toEqual(["CALL load_day('2026-03-01')"]);
});
