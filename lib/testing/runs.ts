import type { Dag } from '../model/dag/manifest.js';
import type { JsonObject } from '../model/json.js';

// These types are public, so they are kept apart from the client's, which need the AWS SDK that users do not install.

export interface RunChoice {
  /**
   * The logical date, as a person types it.
   * @default the clock's present instant
   */
  date?: string;
  /** @default the dag's defaults */
  params?: JsonObject;
}

export interface OtherRun extends RunChoice {
  dag: Dag;
}
