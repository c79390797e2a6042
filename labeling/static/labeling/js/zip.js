// Packs files into a ZIP archive without compression, so that a folder uploads as one file.

export const MOST_FILES = 0xffff;
export const MOST_BYTES = 2 * 1024 ** 3;

const UTF8_NAME = 0x800;
const FIRST_DAY = 0x21;

const CRC = Uint32Array.from({ length: 256 }, (_, value) => {
  for (let bit = 0; bit < 8; bit++) value = value & 1 ? 0xedb88320 ^ (value >>> 1) : value >>> 1;
  return value;
});

/** `files` come from a folder input. The archive refers to them, and holds no copy. */
export async function zip(files, name, onProgress) {
  const [parts, directory] = [[], []];
  let [offset, directoryBytes] = [0, 0];
  for (const [done, file] of files.entries()) {
    const path = new TextEncoder().encode(file.webkitRelativePath);
    const crc = checksum(new Uint8Array(await file.arrayBuffer()));
    const entry = [
      shorts(20, UTF8_NAME, 0, 0, FIRST_DAY),
      longs(crc, file.size, file.size),
      shorts(path.length, 0),
    ];
    parts.push(longs(0x04034b50), ...entry, path, file);
    directory.push(longs(0x02014b50), shorts(20), ...entry, shorts(0, 0, 0), longs(0, offset), path);
    offset += 30 + path.length + file.size;
    directoryBytes += 46 + path.length;
    onProgress(done + 1);
  }
  const count = shorts(0, 0, files.length, files.length);
  const end = [longs(0x06054b50), count, longs(directoryBytes, offset), shorts(0)];
  return new File(parts.concat(directory, end), name);
}

function checksum(bytes) {
  let crc = ~0;
  for (let at = 0; at < bytes.length; at++) crc = CRC[(crc ^ bytes[at]) & 0xff] ^ (crc >>> 8);
  return ~crc;
}

// Typed arrays have the machine's byte order, which is ZIP's wherever browsers run.
const shorts = (...values) => Uint16Array.from(values);
const longs = (...values) => Uint32Array.from(values);
