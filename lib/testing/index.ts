export { VirtualClock } from '../local/clock.js';
export type { RunDocument, TaskDocument } from '../model/documents.js';
export { AirbyteStandIn } from './airbyte.js';
export { DatabricksStandIn } from './databricks.js';
export { SnowflakeStandIn } from './snowflake.js';
export { type RunDagOptions, runDag } from './stack.js';
export { StandIn } from './stand-in.js';
