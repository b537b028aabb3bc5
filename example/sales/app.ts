import { App, Stack } from 'aws-cdk-lib';
import { dag, group, postgresCheck, postgresSql, Relatch, runPython } from '../../lib/index.js';

const entry = new URL('files.py', import.meta.url);

/** Loads each store's file into Postgres. The table has no key, so an INSERT that ran twice would double its rows. */
const sales = dag('sales', {
  tasks: {
    table: postgresSql({ sql: 'CREATE TABLE IF NOT EXISTS sales (file text, receipt int, total numeric)' }),
    find: runPython({ entry, function: 'list_files' }),
    each: group({
      forEach: '{{ tasks.find.output.result }}',
      maxActiveItems: 2,
      after: ['table', 'find'],
      tasks: {
        read: runPython({ entry, function: 'read_file', input: { name: '{{ item }}' } }),
        load: postgresSql({
          sql: `INSERT INTO sales SELECT {{ item }}, receipt, total
                FROM jsonb_to_recordset({{ tasks.read.output.sales }}::jsonb) AS sale(receipt int, total numeric)`,
          after: ['read'],
        }),
      },
    }),
    check: postgresCheck({
      sql: 'SELECT receipt FROM sales GROUP BY receipt HAVING count(*) > 1',
      expect: 'no_rows',
      after: ['each'],
    }),
  },
});

new Relatch(new Stack(new App(), 'Sales'), 'Relatch', { dags: [sales] });
