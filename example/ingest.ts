import { airbyteSync, dag } from '../lib/index.js';

export const ingest = dag('ingest', {
  description: "Copies the shop's database into the warehouse",
  tags: ['ingest'],
  schedule: '0 5 * * *',
  timeZone: 'Europe/Berlin',
  tasks: {
    shop: airbyteSync({ connectionId: '7c1d6c2e-5b1a-4f0e-9d55-2f6f0c1b9a10', retries: 2, pool: 'warehouse' }),
  },
});
