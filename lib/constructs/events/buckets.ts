import { AspectPriority, Aspects, CfnResource, Stack, Token, TokenComparison } from 'aws-cdk-lib';
import { Policy, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { Bucket, CfnBucket, type IBucket } from 'aws-cdk-lib/aws-s3';
import type { IConstruct } from 'constructs';
import { digestOf } from '../../model/digest.js';
import { Refusal } from '../../model/errors.js';
import { checkRegion } from '../arns.js';
import { acknowledge } from '../findings.js';

// Has a bucket send its events to EventBridge. A bucket has one configuration for all its notifications, and the CDK
// writes that through a custom resource: whole for a bucket that the app owns, and merged for any other.

/** Undefined for an imported bucket. */
export function cfnBucketOf(bucket: IBucket): CfnBucket | undefined {
  return bucket.node.defaultChild instanceof CfnBucket ? bucket.node.defaultChild : undefined;
}

/** A bucket's events reach only the default bus of its own account and region. */
export function checkBucketIsHere(stack: Stack, { env }: IBucket): void {
  checkRegion(stack, 'The bucket', env.region);
  if (Token.compareStrings(env.account, stack.account) !== TokenComparison.DIFFERENT) return;
  throw new Refusal(
    'InvalidDag',
    `The bucket is in account ${env.account}. Forward its events to this one, and use awsEvent.`,
  );
}

export function enableEvents(stack: Stack, given: IBucket | string): void {
  const bucket = typeof given === 'string' ? bucketNamed(stack, given) : given;
  const declared: unknown = cfnBucketOf(bucket)?.notificationConfiguration;
  if (declared !== undefined) {
    if (Object(declared).eventBridgeConfiguration) return;
    throw new Refusal(
      'InvalidDag',
      "The bucket's CfnBucket has a notificationConfiguration, which would undo any other. Add eventBridgeConfiguration: { eventBridgeEnabled: true } to it.",
    );
  }
  const hadNotifications = notificationsOf(bucket) !== undefined;
  bucket.enableEventBridgeNotification();
  if (hadNotifications) return;
  const handler = handlerIn(Stack.of(bucket));
  if (handler)
    acknowledge(
      handler,
      'IAM4[Policy::arn:<AWS::Partition>:iam::aws:policy/service-role/AWSLambdaBasicExecutionRole]',
      "The CDK's own function for bucket notifications.",
    );
  if (bucket instanceof Bucket) keepOtherNotifications(bucket);
}

/** It is made in the stack, since the embedded engine must not take its custom resource for a part of Relatch. */
function bucketNamed(stack: Stack, name: string): IBucket {
  const id = `RelatchBucket${digestOf(stack.resolve(name)).slice(0, 8)}`;
  return (stack.node.tryFindChild(id) as IBucket | undefined) ?? Bucket.fromBucketName(stack, id, name);
}

function notificationsOf(bucket: IBucket): CfnResource | undefined {
  const resource = bucket.node.tryFindChild('Notifications')?.node.tryFindChild('Resource');
  return resource instanceof CfnResource ? resource : undefined;
}

function handlerIn(stack: Stack): IConstruct | undefined {
  return stack.node.children.find(({ node }) => node.id.startsWith('BucketNotificationsHandler'));
}

/**
 * Another stack or a person may have given the bucket notifications, which writing the whole configuration would delete.
 * So it is merged, unless the app turns out to declare notifications of its own, and thus already writes it whole.
 */
function keepOtherNotifications(bucket: Bucket): void {
  const [resource, policy] = [
    notificationsOf(bucket),
    bucket.node.findChild('Notifications').node.tryFindChild('HandlerPolicy'),
  ];
  if (!resource || !(policy instanceof Policy)) {
    throw new Refusal('InvalidDag', 'Give the bucket eventBridgeEnabled: true, since Relatch cannot set it safely.');
  }
  policy.addStatements(new PolicyStatement({ actions: ['s3:GetBucketNotification'], resources: [bucket.bucketArn] }));
  const visit = () => {
    const configuration = Stack.of(bucket).resolve(Reflect.get(resource, 'cfnProperties').NotificationConfiguration);
    if (Object.keys(configuration).join() === 'EventBridgeConfiguration')
      resource.addPropertyOverride('Managed', false);
  };
  Aspects.of(resource).add({ visit }, { priority: AspectPriority.MUTATING });
}
