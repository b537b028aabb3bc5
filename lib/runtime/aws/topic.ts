import type { PublishInput } from '@aws-sdk/client-sns';
import { noticeOf, plainText } from '../../model/alerts/notice.js';
import { alertSchema, type TopicAlert } from '../../model/format/alerts.js';

/** E-mail subscribers get the alert in words, and all others its JSON. */
export function publicationOf({ subject, message }: TopicAlert): PublishInput {
  const alert = alertSchema.parse(JSON.parse(message));
  const attribute = (StringValue: string) => ({ DataType: 'String', StringValue });
  return {
    Subject: subject,
    MessageStructure: 'json',
    Message: JSON.stringify({ default: message, email: plainText(noticeOf(alert)) }),
    MessageAttributes: { event: attribute(alert.event), name: attribute(alert.name), dag: attribute(alert.dag) },
  };
}
