// Reads what packing.py wrote into the page.

/** The bytes that are kept under a key. */
function blobBytes(key) {
  const text = atob(document.getElementById(`blob-${key}`).textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

async function inflate(bytes) {
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** One packed array, as a flat Float32Array with the rows in order. */
async function unpackArray({ packed, shape: [rows, columns], step, order }) {
  const bytes = await inflate(blobBytes(packed));
  const count = rows * columns;
  const values = new Float32Array(count);
  for (let column = 0, at = 0; column < columns; column++) {
    const sums = new Int32Array(order);
    for (let row = 0; row < rows; row++, at++) {
      const word = bytes[at] | (bytes[at + count] << 8) | (bytes[at + 2 * count] << 16) | (bytes[at + 3 * count] << 24);
      let value = (word >>> 1) ^ -(word & 1);
      for (let level = 0; level < order; level++) value = sums[level] += value;
      values[row * columns + column] = value * step;
    }
  }
  return values;
}

/** A copy of some of the page's data, with every packed array in it unpacked. */
async function unpack(node) {
  if (node === null || typeof node !== "object") return node;
  if (Array.isArray(node)) return Promise.all(node.map(unpack));
  if ("packed" in node) return unpackArray(node);
  const entries = Object.entries(node).map(async ([key, value]) => [key, await unpack(value)]);
  return Object.fromEntries(await Promise.all(entries));
}
