// Fetches the runtime and the scene's files, and shows how far that has come.

import init from "./choreograph.js";
import { Refusal, element } from "./dom.js";

/**
 * The page's part of `choreograph.json`.
 * @typedef {object} Manifest
 * @property {string} title
 * @property {string} name
 * @property {string | null} post
 * @property {string | null} hub
 * @property {number} runtime_bytes
 * @property {{ address: string, bytes: number, is_video: boolean }[]} files
 */

/**
 * @param {string} address
 * @param {RequestCache} cache
 */
async function request(address, cache) {
  const response = await fetch(address, { cache }).catch(() => undefined);
  if (response?.ok && response.body) return { response, body: response.body };
  const cause = `${address}: ${response ? `the server answers ${response.status}` : "there is no answer"}`;
  throw new Refusal("A file of this scene did not arrive. Check the connection, and load the page again.", { cause });
}

/** A server that compresses the runtime may do it better than the copy that is there for those that do not. */
async function requestRuntime() {
  const address = "runtime/choreograph_bg.wasm";
  const head = await fetch(address, { method: "HEAD", cache: "no-store" }).catch(() => undefined);
  if (head?.headers.has("Content-Encoding") || !window.DecompressionStream) {
    return (await request(address, "no-cache")).body;
  }
  return (await request("runtime/choreograph_bg.gzipped", "no-cache")).body.pipeThrough(new DecompressionStream("gzip"));
}

/**
 * @param {ReadableStream<Uint8Array<ArrayBuffer>>} body
 * @param {(bytes: number) => void} count
 */
async function download(body, count) {
  const reader = body.getReader();
  const chunks = [];
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    chunks.push(read.value);
    count(read.value.length);
  }
  return new Uint8Array(await new Blob(chunks).arrayBuffer());
}

export async function load() {
  // A new export replaces the manifest and the runtime. The other files never change under their names.
  const manifestText = await (await request("choreograph.json", "no-cache")).response.text();
  /** @type {Manifest} */
  const manifest = JSON.parse(manifestText);
  document.title = manifest.title;

  const wanted = new Map(manifest.files.filter((file) => !file.is_video).map((file) => [file.address, file.bytes]));
  const progress = /** @type {HTMLProgressElement} */ (element("progress"));
  progress.max = [...wanted.values()].reduce((sum, bytes) => sum + bytes, manifest.runtime_bytes);
  const count = (/** @type {number} */ bytes) => void (progress.value += bytes);

  /** @type {Map<string, Uint8Array>} */
  const files = new Map();
  const waiting = wanted.keys();
  // Browsers refuse to have very many requests open at once.
  const fetchers = Array.from({ length: 6 }, async () => {
    for (const address of waiting) files.set(address, await download((await request(address, "default")).body, count));
  });
  const runtime = requestRuntime().then((body) => download(body, count));
  await Promise.all([runtime.then(start), ...fetchers]);
  return { manifest, manifestText, files };
}

/** @param {Uint8Array<ArrayBuffer>} bytes */
async function start(bytes) {
  await init({ module_or_path: bytes }).catch((/** @type {unknown} */ cause) => {
    throw new Refusal("This browser cannot run the scene. Try a current Chrome, Firefox or Safari.", { cause });
  });
}
