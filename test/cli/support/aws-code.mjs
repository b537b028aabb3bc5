import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';

export default async function work(what, { attempt }) {
  console.log(`${what}, attempt ${attempt}`);
  if (what === 'hang' && attempt === 1) await new Promise(() => {});
  if (what === 'ask') return (await new STSClient().send(new GetCallerIdentityCommand())).Account;
}
