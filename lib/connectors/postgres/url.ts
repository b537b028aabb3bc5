// A connection URL as people have it: for libpq, JDBC, SQLAlchemy or Prisma, and perhaps copied with `psql` or `NAME=`.

const SCHEME = /\bpostgres(?:ql)?(?:\+\w+)?:\/\//i;
/** People leave a password's `@`, `/`, `?` and `#` as they are, so it reaches to the last `@` before the query. */
const PASSWORD = String.raw`(?!\d+(?:/[^@?]*)?\?\w+=)(?<password>(?:(?!@[^@]*\?\w+=).)*)`;
const PARTS = new RegExp(
  String.raw`^(?:(?<user>[^:/?]*)(?::${PASSWORD})?@)?(?<host>[^@/?]*)(?:/(?<database>[^?]*))?(?:\?(?<query>.*))?$`,
);

export type UrlFields = Partial<
  Record<'host' | 'port' | 'user' | 'password' | 'database' | 'sslmode' | 'options', string>
>;

/** Undefined if the text is no such URL. */
export function fieldsOfUrl(text: string): UrlFields | undefined {
  const scheme = SCHEME.exec(text);
  if (!scheme) return undefined;
  const rest = text.slice(scheme.index + scheme[0].length).trim();
  const isQuoted = /['"“‘]/.test(text.slice(0, scheme.index));
  const parts = PARTS.exec(isQuoted ? rest.replace(/['"”’];?$/, '') : rest)?.groups;
  if (!parts) return undefined;
  const query = new URLSearchParams(parts.query);
  const field = (name: string, part = name) => query.get(name) ?? decoded(parts[part]);
  const schema = query.get('currentSchema') ?? query.get('schema');
  const options = [query.get('options'), schema && `-c search_path=${schema.replace(/[\\\s]/g, '\\$&')}`];
  return {
    host: field('host'),
    port: field('port'),
    user: field('user'),
    password: field('password'),
    database: field('dbname', 'database') ?? field('user'),
    sslmode: field('sslmode') ?? field('ssl'),
    options: options.filter(Boolean).join(' ') || undefined,
  };
}

function decoded(part: string | undefined): string | undefined {
  try {
    return part ? decodeURIComponent(part) : undefined;
  } catch {
    // A % that starts no escape shows that the part was never encoded.
    return part;
  }
}
