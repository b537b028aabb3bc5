/** A secret, and a line in which some program has quoted it or its password. Both launchers must hide each. */
export const QUOTED_SECRETS = [
  ['Pa55 wo/rd+canary!', 'Pa55%20wo/rd%2Bcanary%21'],
  ['Pa55 wo/rd+canary!', 'q=Pa55+wo%2Frd%2Bcanary%21&next'],
  ['Pa55\\canary', String.raw`{"cfg": "{'p': 'Pa55\\\\canary'}"}`],
  ["Pa55'canary", String.raw`+ true 'Pa55'\''canary'`],
  ["Pa55'canary", 'Pa55&#x27;canary'],
  [`Pa"55'canary`, String.raw`Command ['a', 'Pa"55\'canary'] failed`],
  ['Pa55öcanary', String.raw`b'Pa55\xc3\xb6canary' and Pa55\u00f6canary`],
  ['host=db user=etl password=canary55', 'signing in with canary55'],
  ['Server=db;PWD={canary55};', 'signing in with canary55'],
  ['postgres://me:canary%4055@db/x', 'signing in with canary@55'],
  ['{"user": "etl", "privateKey": "BEGIN\\ncanary0123456789abcdef\\nEND"}', 'canary0123456789abcdef'],
];
