import { variablesOf } from './report.js';
import { VENDORS } from './vendors.js';

/** Starts every vendor's stand-in, and gives the variables that a person with those accounts would set. */
export async function startStandIns(options) {
  const [env, standIns] = [{}, {}];
  for (const [name, { StandIn, example }] of Object.entries(VENDORS)) {
    const [secretVariable, jobVariable] = variablesOf(name);
    standIns[name] = await StandIn.start(options);
    env[secretVariable] = JSON.stringify(standIns[name].credentials);
    env[jobVariable] = JSON.stringify(example);
  }
  return { env, standIns, close: () => Promise.all(Object.values(standIns).map((each) => each.close())) };
}
