// The page's data lies in gzipped blocks, each of which is unpacked only when it is first needed.

function unpacked(name) {
  const bytes = Uint8Array.fromBase64(document.getElementById(`block-${name}`).textContent);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

export const jsonBlock = (name) => unpacked(name).json();
export const textBlock = (name) => unpacked(name).text();
export const bytesBlock = (name) => unpacked(name).arrayBuffer();
