// What can be told of a chosen file before it is sent.

/** A zip's last record lies within 65,557 bytes of its end. */
const SAMPLE_BYTES = 1 << 17;

async function read(blob) {
  try {
    return new Uint8Array(await blob.arrayBuffer());
  } catch {
    throw new Error("the file cannot be read any more; choose it again");
  }
}

const text = (bytes) => new TextDecoder("latin1").decode(bytes);

export const checkReadable = (file) => read(file.slice(0, 1));

/** Refuse what the server would refuse only when all of it has come. The server checks the rest. */
export async function checkRecording(file, isScan) {
  const head = text(await read(file.slice(0, 8)));
  const refuse = (cause) => {
    throw new Error(`${file.name}: ${cause}`);
  };
  if (!file.size) refuse("the file is empty. If it is a folder, compress it first");
  if (file.type.startsWith("image/")) refuse("this is a picture. Choose the recording that your app has exported");
  if (isScan && head.slice(4) === "ftyp") refuse("a video has no depth, so it cannot be the scan. Use Stray Scanner");
  if (head.startsWith("PK\x03\x04") && !text(await read(file.slice(-SAMPLE_BYTES))).includes("PK\x05\x06")) {
    refuse("the zip is cut short. Export or compress it again");
  }
}

/**
 * Tells a file from others, also when it is chosen again under another name or date: its size, and 64-bit FNV-1a of
 * its start, middle and end. A zip's end holds checksums of its files. There is no `crypto.subtle` over plain HTTP.
 */
export async function fingerprint(file) {
  let hash = 0xcbf29ce484222325n;
  for (const start of [0, Math.floor(file.size / 2), Math.max(file.size - SAMPLE_BYTES, 0)]) {
    for (const byte of await read(file.slice(start, start + SAMPLE_BYTES))) {
      hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
    }
  }
  return `${file.size}-${hash.toString(16)}`;
}
