// What `relatch` means inside a user's connector once it is bundled for Lambda: the package without the CDK.

export { defineConnector } from './connector.js';
export { ConnectorError } from './connector-error.js';
