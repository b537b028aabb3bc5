import { declareVendor } from '../../model/dag/defaults.js';
import type { TaskFactory } from '../connector.js';
import { dbtCloudConnector } from './connector.js';
import type { DbtCloudJobOptions } from './options.js';

export type { DbtCloudJobOptions };

/** Runs a dbt Cloud job. */
export const dbtCloudJob: TaskFactory<DbtCloudJobOptions> = dbtCloudConnector.task;

declare module '../../model/dag/defaults.js' {
  interface VendorOptions {
    dbt: DbtCloudJobOptions;
  }
}
declareVendor('dbt');
