import { createPrivateKey, type KeyObject } from 'node:crypto';

const SMALLEST_KEY_BITS = 2048;
const LABELS = ['PRIVATE KEY', 'ENCRYPTED PRIVATE KEY', 'RSA PRIVATE KEY'];

/** Reads a key whose line breaks a secret editor may have turned into spaces or `\n`. Its errors never quote the key. */
export function parsePrivateKey(given: string, passphrase: string | undefined): KeyObject {
  const decoded = Buffer.from(given, 'base64').toString();
  // A whole PEM file is often put through base64 to make it one line.
  const text = (decoded.includes('-----BEGIN ') ? decoded : given).replace(/\\+[rn]/g, '\n');
  const label = /-----BEGIN ([A-Z ]+)-----/.exec(text)?.[1];
  if (label && /PUBLIC|CERTIFICATE/.test(label)) throw new Error('is a public key. Give the private key');
  if (label?.startsWith('OPENSSH')) throw new Error('is an OpenSSH key. Convert it with ssh-keygen -p -m PKCS8');
  if (!label && /\.(?:p8|pem|key)$/i.test(text)) throw new Error("is a file name. Give the file's text");

  // An encrypted PKCS#1 key has two header lines, the second ending in an IV of 16 (AES) or 8 (DES) bytes.
  const cipher = /DEK-Info:\s*(AES[\w-]+,[\dA-F]{32}|DES[\w-]+,[\dA-F]{16})/i.exec(text);
  const headers = cipher ? `Proc-Type: 4,ENCRYPTED\nDEK-Info: ${cipher[1]}\n\n` : '';
  const encrypted = cipher !== null || label === 'ENCRYPTED PRIVATE KEY';
  if (encrypted && passphrase === undefined) throw new Error('is encrypted. Add its "passphrase" to the secret');

  const body = (cipher ? text.slice(cipher.index + cipher[0].length) : text)
    .replace(/^.*?-----BEGIN [A-Z ]+-----/s, '')
    .replace(/-----END.*/s, '')
    .replace(/[\s"']/g, '')
    .replace(/.{1,64}/g, '$&\n');
  const key = (label ? [label] : LABELS)
    .map((each) => tryKey(`-----BEGIN ${each}-----\n${headers}${body}-----END ${each}-----\n`, passphrase))
    .find((each) => each !== undefined);
  if (!key) {
    throw new Error(
      encrypted
        ? 'cannot be decrypted. Check "passphrase", and that the whole key was pasted'
        : 'is not a whole PEM private key. Paste it from its BEGIN line to its END line',
    );
  }
  if (key.asymmetricKeyType !== 'rsa' || (key.asymmetricKeyDetails?.modulusLength ?? 0) < SMALLEST_KEY_BITS) {
    throw new Error(`must be an RSA key of at least ${SMALLEST_KEY_BITS} bits`);
  }
  return key;
}

function tryKey(key: string, passphrase = ''): KeyObject | undefined {
  try {
    return createPrivateKey({ key, passphrase });
  } catch {
    return undefined;
  }
}
