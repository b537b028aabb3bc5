import { SendTaskSuccessCommand, type SFNClient } from '@aws-sdk/client-sfn';

const SPENT_TOKEN = ['TaskTimedOut', 'TaskDoesNotExist', 'InvalidToken'];

/** Ends a park, and says whether its token was still good. */
export async function resume(client: SFNClient, taskToken: string): Promise<boolean> {
  try {
    await client.send(new SendTaskSuccessCommand({ taskToken, output: '{}' }));
    return true;
  } catch (error) {
    if (error instanceof Error && SPENT_TOKEN.includes(error.name)) return false;
    throw error;
  }
}
