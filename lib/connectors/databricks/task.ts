import { declareVendor } from '../../model/dag/defaults.js';
import type { TaskFactory } from '../connector.js';
import { databricksRunNowConnector, databricksSubmitRunConnector } from './connector.js';
import type { DatabricksRunNowOptions, DatabricksSubmitRunOptions } from './options.js';

export type { DatabricksRunNowOptions, DatabricksSubmitRunOptions };

/** Runs a job that exists in a Databricks workspace. */
export const databricksRunNow: TaskFactory<DatabricksRunNowOptions> = databricksRunNowConnector.task;

/** Submits a one-time run to Databricks. */
export const databricksSubmitRun: TaskFactory<DatabricksSubmitRunOptions> = databricksSubmitRunConnector.task;

declare module '../../model/dag/defaults.js' {
  interface VendorOptions {
    databricks: DatabricksRunNowOptions;
  }
}
declareVendor('databricks');
