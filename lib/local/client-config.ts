/** How an AWS SDK client reaches the engine. */
export function clientConfigFor(endpoint: string, region: string) {
  return {
    endpoint,
    region,
    credentials: { accessKeyId: 'local', secretAccessKey: 'local' },
    // The user's settings must not count: `auto` asks the instance metadata address, and the others refuse an endpoint.
    defaultsMode: 'standard',
    useFipsEndpoint: false,
    useDualstackEndpoint: false,
  } as const;
}
