import { declareVendor } from '../../model/dag/defaults.js';
import type { TaskFactory } from '../connector.js';
import { airbyteConnector } from './connector.js';
import type { AirbyteSyncOptions } from './options.js';

export type { AirbyteSyncOptions };

/** Syncs an Airbyte connection. */
export const airbyteSync: TaskFactory<AirbyteSyncOptions> = airbyteConnector.task;

declare module '../../model/dag/defaults.js' {
  interface VendorOptions {
    airbyte: AirbyteSyncOptions;
  }
}
declareVendor('airbyte');
