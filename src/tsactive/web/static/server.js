// Talking to the server.

const SERIES_KEPT = 12;
const kept = new Map();

async function send(path, options) {
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error("The server does not answer. Run tsactive label again, then retry here.");
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  const message = body.error ?? `The server failed (${response.status}). See its terminal.`;
  throw Object.assign(new Error(message), { status: response.status });
}

export async function get(path, query = {}) {
  return (await send(`${path}?${new URLSearchParams(query)}`)).json();
}

export async function post(path, body) {
  const headers = { "Content-Type": "application/json" };
  return (await send(path, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

export async function download(name) {
  const href = URL.createObjectURL(await (await send(name)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** One array of values for each channel. The same neighbours come up often, so some are kept. */
export async function values(series, { stamp, channels: { length: channelCount } }) {
  const key = stamp + series;
  let channels = kept.get(key);
  if (!channels) {
    const response = await send(`values?${new URLSearchParams({ series })}`);
    const flat = new Float64Array(await response.arrayBuffer());
    const length = flat.length / channelCount;
    channels = Array.from({ length: channelCount }, (_, c) =>
      flat.subarray(c * length, (c + 1) * length),
    );
  }
  kept.delete(key);
  kept.set(key, channels);
  if (kept.size > SERIES_KEPT) kept.delete(kept.keys().next().value);
  return channels;
}
