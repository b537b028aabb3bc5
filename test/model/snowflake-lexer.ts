const ESCAPES = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', 0: '\0' };

/** Snowflake's lexical rules, a character at a time. It shares nothing with the code that it judges. */
export function tokenize(sql) {
  const tokens = [];
  let at = 0;
  const take = (mark) => {
    if (!sql.startsWith(mark, at)) return false;
    at += mark.length;
    return true;
  };
  const until = (...marks) => {
    let text = '';
    while (at < sql.length && !marks.some(take)) text += sql[at++];
    return text;
  };
  const escaped = () => {
    const code = /^(?:[0-7]{3}|x[\da-f]{2}|u[\da-f]{4})/i.exec(sql.slice(at))?.[0];
    if (code && take(code)) {
      return String.fromCharCode(/^\d/.test(code) ? Number.parseInt(code, 8) : Number.parseInt(code.slice(1), 16));
    }
    const character = sql[at++] ?? '';
    return ESCAPES[character] ?? character;
  };
  const quoted = (quote) => {
    let text = '';
    while (at < sql.length) {
      if (take(quote + quote)) text += quote;
      else if (take(quote)) return text;
      else text += quote === "'" && take('\\') ? escaped() : sql[at++];
    }
    return `${text} (open)`;
  };
  const path = () => {
    let text = '';
    while (at < sql.length && !/[\s;,()']/.test(sql[at])) text += take('"') ? `"${until('"')}"` : sql[at++];
    return text;
  };
  while (at < sql.length) {
    if (take('--') || take('//')) until('\n', '\r');
    else if (take('/*')) until('*/');
    else if (take('$$')) tokens.push(['block', until('$$')]);
    else if (take("'")) tokens.push(['string', quoted("'")]);
    else if (take('"')) tokens.push(['name', quoted('"')]);
    else if (/^(?:@|(?:s3|gcs|azure):\/\/)/.test(sql.slice(at))) tokens.push(['path', path()]);
    else {
      const text = /^[\w$]+/.exec(sql.slice(at))?.[0] ?? sql[at];
      at += text.length;
      if (text.trim()) tokens.push(['code', text]);
    }
  }
  return tokens;
}
