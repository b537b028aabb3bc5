import { Duration, Stack } from 'aws-cdk-lib';
import { TreatMissingData } from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { type ITopic, Topic } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';

export function createAlertTopic(scope: Construct): ITopic {
  const topic = new Topic(scope, 'Alerts', { enforceSSL: true });
  // Enforcing TLS replaces the default policy, which is what lets alarms publish.
  topic.addToResourcePolicy(
    new PolicyStatement({
      principals: [new ServicePrincipal('cloudwatch.amazonaws.com')],
      actions: ['sns:Publish'],
      resources: [topic.topicArn],
      conditions: { StringEquals: { 'aws:SourceAccount': Stack.of(scope).account } },
    }),
  );
  return topic;
}

export function createAlarms(scope: Construct, topic: ITopic, deadLetters: IQueue, recovery: IFunction): void {
  const period = Duration.minutes(5);
  const common = { threshold: 1, treatMissingData: TreatMissingData.NOT_BREACHING };
  const alarms = [
    deadLetters.metricApproximateNumberOfMessagesVisible({ period }).createAlarm(scope, 'DeadLettersAlarm', {
      ...common,
      evaluationPeriods: 1,
      alarmDescription: 'Scheduler could not deliver a tick or a sweep. The message in the queue says why.',
    }),
    recovery.metricErrors({ period }).createAlarm(scope, 'SweeperAlarm', {
      ...common,
      evaluationPeriods: 3,
      alarmDescription: 'The sweeper keeps failing, so dead runs and missed ticks may wait. Its log says why.',
    }),
  ];
  for (const alarm of alarms) alarm.addAlarmAction(new SnsAction(topic));
}
