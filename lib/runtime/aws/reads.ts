import { planBackfill } from '../../model/backfill/backfill.js';
import { Refusal } from '../../model/errors.js';
import { deploymentSchema, type ReadRequest } from '../../model/format/api.js';
import { parseBackfillInput } from '../../model/format/console-inputs.js';
import { WEBHOOK_URL_VARIABLE } from '../../model/format/webhooks.js';
import type { Context } from '../context.js';
import { previewStart } from '../run/plan.js';
import { variable } from './base.js';

export async function answerRead(context: Context, request: ReadRequest): Promise<object> {
  const { deployment } = context;
  switch (request.op) {
    case 'describe': {
      const where = {
        table: variable('RELATCH_TABLE'),
        machineArnPrefix: variable('RELATCH_MACHINES'),
        webhookUrl: process.env[WEBHOOK_URL_VARIABLE],
      };
      const { name, pools, destinations } = deployment;
      return deploymentSchema.parse({ name, pools, destinations, dags: deployment.dags(), ...where });
    }
    case 'plan':
      return previewStart(context, deployment.requireDag(request.dag), request.input);
    case 'planBackfill': {
      const input = parseBackfillInput(request.input);
      if (input.action !== undefined) throw new Refusal('InvalidInput', 'Bad input: only a new backfill has a plan.');
      return planBackfill(deployment.requireDag(input.dag), input, 'planned', context.now());
    }
  }
}
