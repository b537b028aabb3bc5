// The layout of LevelDB's files, as far as is needed to verify them: see doc/log_format.md and doc/table_format.md in
// its source. Every record and block carries a CRC-32C.

const LOG_BLOCK = 32_768;
/** A checksum of four bytes, a length of two and a type of one. */
const LOG_HEADER = 7;
const ENDS_RECORD = { full: 1, last: 4 };
const TABLE_FOOTER = 48;
const TABLE_MAGIC = 0xdb47_7524_8b80_fb57n;

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
  let crc = byte;
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0x82f6_3b78 : 0);
  return crc;
});

/**
 * Sums the bytes from `start`, and gives the first end at which `matches` accepts the sum so far, in the masked form
 * that LevelDB stores. Going byte by byte finds an end without trusting a stored length.
 */
function checksumEnd(file: Buffer, start: number, limit: number, matches: (end: number, sum: number) => boolean) {
  let crc = -1;
  for (let end = start + 1; end <= limit; end++) {
    crc = (crc >>> 8) ^ (CRC_TABLE[(crc ^ (file[end - 1] as number)) & 0xff] as number);
    if (matches(end, (((~crc >>> 15) | (~crc << 17)) + 0xa282_ead8) >>> 0)) return end;
  }
  return undefined;
}

/** The records of a log or a manifest, or undefined if it is damaged. A last record that was cut short is left out. */
export function readLog(file: Buffer): Buffer[] | undefined {
  // After a power loss, a file can end in zeros where its last write would have been.
  let written = file.length;
  while (written > 0 && file[written - 1] === 0) written--;

  const records: Buffer[] = [];
  let fragments: Buffer[] = [];
  for (let at = 0; at + LOG_HEADER <= written; ) {
    const blockEnd = at - (at % LOG_BLOCK) + LOG_BLOCK;
    if (at + LOG_HEADER > blockEnd) {
      at = blockEnd;
      continue;
    }
    const [stored, end] = [file.readUInt32LE(at), at + LOG_HEADER + file.readUInt16LE(at + 4)];
    const summed = (limit: number, matches: (end: number) => boolean) =>
      checksumEnd(file, at + LOG_HEADER - 1, limit, (found, sum) => sum === stored && matches(found)) !== undefined;
    if (end > file.length || !summed(end, (found) => found === end)) {
      // A flipped bit in a length also points past the end of the file, but then the whole record is there.
      const isCutShort = end > written && end <= blockEnd && !summed(file.length, () => true);
      return isCutShort ? records : undefined;
    }
    fragments.push(file.subarray(at + LOG_HEADER, end));
    if (Object.values(ENDS_RECORD).includes(file.readUInt8(at + LOG_HEADER - 1))) {
      records.push(Buffer.concat(fragments));
      fragments = [];
    }
    at = end;
  }
  return records;
}

/** A table is blocks, each followed by its checksum, and then a footer that gives the places of the last two. */
export function isWholeTable(file: Buffer): boolean {
  const footer = file.length - TABLE_FOOTER;
  if (footer < 0 || file.readBigUInt64LE(file.length - 8) !== TABLE_MAGIC) return false;
  const places: number[] = [];
  for (let start = 0; start < footer; ) {
    // A block's last byte says whether it is compressed, as 0 or 1, and its size leaves that byte out.
    const endsBlock = (end: number, sum: number) => (file[end - 1] as number) <= 1 && file.readUInt32LE(end) === sum;
    const end = checksumEnd(file, start, footer - 4, endsBlock);
    if (end === undefined) return false;
    places.push(start, end - 1 - start);
    start = end + 4;
  }
  const fields = new Fields(file.subarray(footer));
  return places.slice(-4).every((place) => place === fields.number());
}

/** What a manifest's records add up to. */
export interface LiveFiles {
  /** The logs from this number on hold writes that are in no table yet. It is 0 before the first log is made. */
  firstLog: number;
  tables: Set<number>;
}

const TAGS = { comparator: 1, logNumber: 2, compactPointer: 5, deletedFile: 6, newFile: 7 };

export function liveFiles(manifest: Buffer[]): LiveFiles {
  const live: LiveFiles = { firstLog: 0, tables: new Set() };
  for (const record of manifest) {
    for (const fields = new Fields(record); !fields.isAtEnd; ) {
      const tag = fields.number();
      if (tag === TAGS.comparator) fields.skipText();
      else if (tag === TAGS.logNumber) live.firstLog = fields.number();
      else if (tag === TAGS.compactPointer) fields.skipNumber().skipText();
      else if (tag === TAGS.deletedFile) live.tables.delete(fields.skipNumber().number());
      else if (tag === TAGS.newFile) {
        // Its level, number and size, and its first and last keys.
        live.tables.add(fields.skipNumber().number());
        fields.skipNumber().skipText().skipText();
      } else fields.skipNumber();
    }
  }
  return live;
}

/** Reads numbers of seven bits to a byte, and texts that start with their length. */
class Fields {
  #at = 0;

  constructor(private readonly bytes: Buffer) {}

  get isAtEnd(): boolean {
    return this.#at >= this.bytes.length;
  }

  number(): number {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.bytes[this.#at++] ?? 0;
      value += (byte % 128) * scale;
      if (byte < 128) return value;
    }
  }

  skipNumber(): this {
    this.number();
    return this;
  }

  skipText(): this {
    const length = this.number();
    this.#at += length;
    return this;
  }
}
