// The bundler puts this in place of the SDK's credential chain. Lambda gives a function its role's keys in the
// environment; the chain's other sources (profiles, SSO, instance metadata) are a quarter of a megabyte to load.
export { fromEnv as defaultProvider } from '@aws-sdk/credential-provider-env';
