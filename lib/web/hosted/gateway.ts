import { gzipSync } from 'node:zlib';
import * as z from 'zod';
import { HttpRefusal, headersFor } from '../guard.js';
import { failure, type Reply } from '../site.js';

// Requests and replies as an HTTP API hands them to a function and takes them back.

export const gatewayRequest = z
  .object({
    rawPath: z.string(),
    rawQueryString: z.string().default(''),
    headers: z.record(z.string(), z.string()).default({}),
    cookies: z.array(z.string()).default([]),
    requestContext: z.object({ http: z.object({ method: z.string() }) }),
    body: z.string().default(''),
    isBase64Encoded: z.boolean().default(false),
  })
  .transform(({ rawPath, rawQueryString, headers, cookies, requestContext, body, isBase64Encoded }) => ({
    method: requestContext.http.method,
    path: rawPath,
    query: rawQueryString,
    headers,
    cookies,
    body: Buffer.from(body, isBase64Encoded ? 'base64' : 'utf8'),
  }));
export type GatewayRequest = z.output<typeof gatewayRequest>;

export interface HostedReply extends Reply {
  location?: string;
  cookies?: string[];
}

/** What is left of Lambda's 6 MB once a body is in base64. The dates of the longest backfill fit only when compressed. */
const REPLY_BYTES = 4 * 1024 * 1024;

export function toGateway(request: GatewayRequest, { status, type, body, location, cookies }: HostedReply): object {
  const isZipped = body.length > 1024 && /\bgzip\b/.test(request.headers['accept-encoding'] ?? '');
  const bytes = isZipped ? gzipSync(body) : Buffer.from(body);
  if (bytes.length > REPLY_BYTES) {
    const message = `The reply is over the limit of ${REPLY_BYTES} bytes. The relatch command can show it.`;
    return toGateway(request, failure(request.path, new HttpRefusal(502, 'ReplyTooLarge', message)));
  }
  return {
    statusCode: status,
    headers: { ...headersFor(type), ...(location && { location }), ...(isZipped && { 'content-encoding': 'gzip' }) },
    cookies,
    body: bytes.toString('base64'),
    isBase64Encoded: true,
  };
}
