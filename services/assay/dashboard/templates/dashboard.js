// While a page has a part marked live, that part is fetched again and put in its place.
const PAUSE_MILLISECONDS = 1000;

async function refresh() {
  const live = document.getElementById("live");
  if (!live) return;
  const started = performance.now();
  if (!document.hidden) {
    const response = await fetch(location.origin + location.pathname + location.search).catch(() => null);
    const html = response?.ok && (await response.text().catch(() => null));
    document.getElementById("offline").hidden = Boolean(html);
    if (html) {
      const page = new DOMParser().parseFromString(html, "text/html");
      const fresh = page.getElementById("live") ?? page.querySelector("main > div");
      if (!fresh.isEqualNode(live)) live.replaceWith(fresh);
    }
  }
  // A slow server is asked less often.
  setTimeout(refresh, PAUSE_MILLISECONDS + 10 * (performance.now() - started));
}

setTimeout(refresh, PAUSE_MILLISECONDS);
