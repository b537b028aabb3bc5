export interface Account {
  /** As a JWT names it. */
  name: string;
  origin: string;
  /** The account's address in Snowsight, which a locator alone does not give. */
  snowsight?: string;
}

/** Reads an account identifier, or an address that holds one. Throws with the fix if it is neither. */
export function parseAccount(given: string): Account {
  const labels = identifierIn(given.toLowerCase().replace(/^https?:\/\//, '')).split('.');
  const [first = '', ...rest] = labels;
  if (!labels.every((label) => /^[a-z\d][\w-]*$/.test(label))) throw notAnAccount();

  // A region has a hyphen or is followed by its cloud, so two plain words are ORGANIZATION.ACCOUNT.
  const suffix = rest.join('.');
  if (/^\w+$/.test(suffix) && suffix !== 'privatelink' && suffix !== 'global') {
    if (/^[a-z]{2,3}\d{5}$/.test(first) || first.includes('-')) throw notAnAccount();
    return parseAccount(`${first}-${suffix}`);
  }

  const global = rest.includes('global');
  const host = /^us-west-2(\.aws)?$/.test(suffix) ? first : labels.join('.');
  return {
    name: (global ? first.replace(/-.*/, '') : first).toUpperCase(),
    origin: `https://${host.replaceAll('_', '-')}.snowflakecomputing.${suffix.startsWith('cn-') ? 'cn' : 'com'}`,
    snowsight: first.includes('-') && !suffix ? `https://app.snowflake.com/${first.replace('-', '/')}` : undefined,
  };
}

function identifierIn(address: string): string {
  const [host = '', scope, account] = address.split(/[/?#]/);
  if (host !== 'app.snowflake.com') return host.replace(/\.snowflakecomputing\.(?:com|cn)(?::443)?$/, '');
  if (!scope || !account) throw notAnAccount();
  return /[-.]/.test(scope) ? `${account}.${scope}` : `${scope}-${account}`;
}

function notAnAccount(): Error {
  return new Error(
    'give the account identifier, such as myorg-myaccount, or a locator with its region, such as xy12345.us-east-2.aws',
  );
}
