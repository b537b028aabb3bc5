export { VirtualClock } from '../local/clock.js';
export type { RunDocument, TaskDocument } from '../model/run/documents.js';
export { AirbyteStandIn } from './airbyte/stand-in.js';
export { type ConformanceOptions, type ConformanceSuite, conformance } from './conformance/suite.js';
export type { FakeVendor } from './conformance/vendor.js';
export { DatabricksStandIn } from './databricks/stand-in.js';
export { type RunDagOptions, runDag } from './run-dag.js';
export { SnowflakeStandIn } from './snowflake/stand-in.js';
export { StepFunctionsStandIn } from './step-functions/stand-in.js';
