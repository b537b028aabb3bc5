import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';

export default async function work(what, { attempt, signal }) {
  console.log(`${what}, attempt ${attempt}`);
  if (what === 'hang') await new Promise((resolve) => signal.addEventListener('abort', resolve));
  if (what === 'ask') return (await new STSClient().send(new GetCallerIdentityCommand())).Account;
}
