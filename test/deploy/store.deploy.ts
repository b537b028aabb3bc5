import { CreateTableCommand, DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { loadDeployment } from '../../lib/local/template/deployment.js';
import { storePromises } from '../store/promises.js';
import { assembly } from '../support/world.js';
import { startMoto } from './judges.js';

const { endpoint } = await startMoto();
const [table] = loadDeployment(assembly({ dags: [] }), undefined, () => undefined).tables;
await new DynamoDBClient({ endpoint }).send(new CreateTableCommand({ ...table, BillingMode: 'PAY_PER_REQUEST' }));

storePromises(() => ({ client: new DynamoDBClient({ endpoint }), name: table.TableName }));
