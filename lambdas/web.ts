import { deployedPage } from '../lib/web/hosted/deployed.js';
import { gatewayRequest, toGateway } from '../lib/web/hosted/gateway.js';
import { answerVisitor } from '../lib/web/hosted/hosted-page.js';

const page = deployedPage();

export async function handler(event: unknown): Promise<object> {
  const request = gatewayRequest.parse(event);
  return toGateway(request, await answerVisitor(page, request));
}
