"""Keeping other web sites away from the page, and requests small."""

import re
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MOST_BYTES = 65_536

# Any port will do, so that the page works through an SSH tunnel.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


@dataclass
class Guard:
    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = _refusal(Headers(scope=scope), scope["path"]) if scope["type"] == "http" else None
        app = JSONResponse({"error": refusal[1]}, refusal[0]) if refusal else self.app
        await app(scope, receive, send_with_headers)


def _refusal(headers: Headers, path: str) -> tuple[int, str] | None:
    host = headers.get("host", "")
    if not _LOOPBACK.fullmatch(host):
        return 403, "Open the page at 127.0.0.1 or localhost."
    from_elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site") and path != "/"
    if from_elsewhere or headers.get("origin", f"http://{host}") != f"http://{host}":
        return 403, "Requests from other sites are refused."
    if "transfer-encoding" in headers:
        return 411, "A request must state its length."
    if int(headers.get("content-length", 0)) > MOST_BYTES:
        return 413, f"A request may hold at most {MOST_BYTES:,} bytes."
    return None
