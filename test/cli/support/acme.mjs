import { defineConnector } from 'relatch';
import * as z from 'zod';

const never = () => Promise.reject(new Error('The real connector was called.'));

export const acme = defineConnector({
  name: 'acme',
  options: z.object({}),
  credentials: z.object({ token: z.string() }),
  prepare: never,
  submit: never,
  status: never,
  cancel: never,
});
export default acme;
