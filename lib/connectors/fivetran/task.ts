import { declareVendor } from '../../model/dag/defaults.js';
import type { TaskFactory } from '../connector.js';
import { fivetranConnector } from './connector.js';
import type { FivetranSyncOptions } from './options.js';

export type { FivetranSyncOptions };

/** Syncs a Fivetran connection. */
export const fivetranSync: TaskFactory<FivetranSyncOptions> = fivetranConnector.task;

declare module '../../model/dag/defaults.js' {
  interface VendorOptions {
    fivetran: FivetranSyncOptions;
  }
}
declareVendor('fivetran');
