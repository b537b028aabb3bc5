import { AspectPriority, Aspects, Duration, Stack } from 'aws-cdk-lib';
import { type Alarm, MathExpression, TreatMissingData } from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { type ITopic, Topic, TopicPolicy } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { Refusal } from '../model/errors.js';
import { checkRegion } from './arns.js';
import type { Functions } from './functions.js';

export function alertTopicOf(scope: Construct, given: ITopic | undefined): ITopic {
  if (given === undefined) return new Topic(scope, 'Alerts', { enforceSSL: true });
  if (typeof given?.topicArn !== 'string') {
    throw new Refusal('InvalidDag', 'alertTopic: give a topic, such as Topic.fromTopicArn(stack, "Alerts", arn).');
  }
  if (given.fifo)
    throw new Refusal('InvalidDag', 'alertTopic: alarms cannot publish to a FIFO topic. Give a standard one.');
  checkRegion(Stack.of(scope), 'alertTopic', given.env.region);
  return given;
}

/** A topic's default policy lets alarms publish. Any other, such as the one that enforces TLS, replaces it. */
function allowAlarms(scope: Construct, topic: ITopic): void {
  const alarms = {
    principals: [new ServicePrincipal('cloudwatch.amazonaws.com')],
    conditions: { StringEquals: { 'aws:SourceAccount': Stack.of(scope).account } },
  };
  const publish = new PolicyStatement({ ...alarms, actions: ['sns:Publish'], resources: [topic.topicArn] });
  // An aspect, because the topic may get its policy after this.
  Aspects.of(topic).add(
    { visit: (node) => node instanceof TopicPolicy && node.document.addStatements(publish) },
    { priority: AspectPriority.MUTATING },
  );
  const actions = ['kms:Decrypt', 'kms:GenerateDataKey*'];
  topic.masterKey?.addToResourcePolicy(new PolicyStatement({ ...alarms, actions, resources: ['*'] }));
}

const period = Duration.minutes(5);
const common = { threshold: 1, treatMissingData: TreatMissingData.NOT_BREACHING };

interface Watched {
  deadLetters: IQueue;
  functions: Functions;
  /** Whether the stack runs the user's code, which can take all of the account's Lambda concurrency. */
  runsCode: boolean;
}

export function createAlarms(scope: Construct, topic: ITopic, { deadLetters, functions, runsCode }: Watched): void {
  const alarms = [
    deadLetters.metricApproximateNumberOfMessagesVisible({ period }).createAlarm(scope, 'DeadLettersAlarm', {
      ...common,
      evaluationPeriods: 1,
      alarmDescription: 'A tick, a sweep or an event could not be delivered. The message in the queue says why.',
    }),
    functions.recovery.metricErrors({ period }).createAlarm(scope, 'SweeperAlarm', {
      ...common,
      evaluationPeriods: 3,
      alarmDescription: 'The sweeper keeps failing, so dead runs, missed ticks and alerts may wait. Its log says why.',
    }),
    ...(runsCode ? [throttlesAlarm(scope, functions)] : []),
  ];
  for (const alarm of alarms) alarm.addAlarmAction(new SnsAction(topic));
  allowAlarms(scope, topic);
}

function throttlesAlarm(scope: Construct, { job, control, recovery }: Functions): Alarm {
  const throttles = new MathExpression({
    expression: 'job + control + recovery',
    usingMetrics: {
      job: job.metricThrottles(),
      control: control.metricThrottles(),
      recovery: recovery.metricThrottles(),
    },
    period,
  });
  return throttles.createAlarm(scope, 'ThrottlesAlarm', {
    ...common,
    evaluationPeriods: 1,
    alarmDescription:
      "Lambda is throttling Relatch, so runs are delayed. Raise the account's quota of concurrent executions, or shrink the pools of code tasks.",
  });
}
