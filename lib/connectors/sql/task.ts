import type { SensorFactory } from '../../model/dag/sensors.js';
import type { TaskFactory } from '../connector.js';

const MUST_WAIT = 'A check cannot have wait: false, since it would pass whatever it finds.';

/** The task factory of a `checkConnector`. */
export function checkTask<Options>(factory: TaskFactory<Options>): TaskFactory<Options> {
  return alwaysWaiting(factory, MUST_WAIT);
}

export function alwaysWaiting<Options>(factory: TaskFactory<Options>, refusal: string): TaskFactory<Options> {
  return (options) => {
    const task = factory(options);
    const problem = task.problem ?? (task.settings.wait === false ? refusal : undefined);
    // `wait` is set here so that the dag's `defaults` cannot turn it off.
    return { ...task, settings: { ...task.settings, wait: true }, problem };
  };
}

/** The task factory of a `sensorConnector`. */
export function sensorTask<Options>(factory: SensorFactory<Options>): SensorFactory<Options> {
  return (options) => ({ ...factory(options), kind: { is: 'sensor', looksAt: 'query' } });
}
