import { RemovalPolicy } from 'aws-cdk-lib';
import { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { FunctionUrlAuthType, type Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { WEBHOOK_KEY_VARIABLE, WEBHOOK_URL_VARIABLE } from '../model/format/webhooks.js';
import { JOB_QUEUES } from '../store/waiters.js';
import { WEBHOOKS_PARTITION } from '../store/webhooks.js';
import { acknowledge } from './findings.js';
import type { Functions } from './functions.js';

/** Adds the public function at which vendors tell of a job's end. Secrets Manager makes its key at deployment, so no token is in the template. */
export function addWebhooks(functions: Functions): LambdaFunction {
  const { webhook, role } = functions.addWebhook([JOB_QUEUES, WEBHOOKS_PARTITION]);
  const key = new Secret(functions, 'WebhookKey', {
    description: "The key from which the tokens in Relatch's webhook addresses are made.",
    generateSecretString: { passwordLength: 64, excludePunctuation: true },
    removalPolicy: RemovalPolicy.DESTROY,
  });
  const ofKey = ['secretsmanager:GetSecretValue', 'secretsmanager:PutSecretValue'];
  role.addToPolicy(new PolicyStatement({ actions: ofKey, resources: [key.secretArn] }));
  role.addToPolicy(new PolicyStatement({ actions: ['states:SendTaskSuccess'], resources: ['*'] }));
  webhook.addEnvironment(WEBHOOK_KEY_VARIABLE, key.secretArn);

  // Airbyte can send neither a header nor a signature, so the token in the path is the one check for every vendor.
  const { url } = webhook.addFunctionUrl({ authType: FunctionUrlAuthType.NONE });
  functions.control.addEnvironment(WEBHOOK_URL_VARIABLE, url);
  acknowledge(role, 'IAM5', 'IAM lists no resource type for SendTaskSuccess. The task token is the key.');
  acknowledge(
    key,
    'SMG4',
    'A new key means new addresses at the vendors, so a person rotates it: relatch webhooks --rotate.',
  );
  return webhook;
}
