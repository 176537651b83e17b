"""Calling a server with OpenAI's API, for the plugins that do."""

from collections.abc import Mapping
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from samestory.errors import Misconfigured, Overloaded, SamestoryError, Unavailable
from samestory_plugins.endpoint_options import EndpointOptions

_PASSING_STATUSES = frozenset([408, 409, 429, *range(500, 600)])
_LONGEST_WAIT_SECONDS = 60
_MESSAGE_CHARS = 300


class Endpoint:
    def __init__(self, name: str, options: EndpointOptions, path: str) -> None:
        self._options = options
        if not (options.url and options.model):
            raise Misconfigured(f"set plugins.{name}.url and plugins.{name}.model")
        if options.url.username or options.url.query:  # The address is shown in messages.
            raise Misconfigured(f"plugins.{name}.url takes no user or query; set api_key instead")
        self._key = options.api_key.get_secret_value().strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise Misconfigured(f"plugins.{name}.api_key may hold only printable ASCII characters")
        self.url = f"{str(options.url).rstrip('/')}/{path}"
        retry = Retry(
            total=options.retries,
            allowed_methods=["POST"],
            status_forcelist=_PASSING_STATUSES,
            backoff_factor=0.5,
            backoff_jitter=0.25,
            retry_after_max=_LONGEST_WAIT_SECONDS,
            raise_on_status=False,
        )
        self._session = requests.Session()
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, HTTPAdapter(max_retries=retry))

    def post(self, body: Mapping[str, Any]) -> Any:
        """Ask the model. Return the reply's JSON, or None if it is not JSON."""
        try:
            reply = self._session.post(
                self.url,
                json={"model": self._options.model, **body},
                auth=self._authorize,  # Without it, requests would look in ~/.netrc.
                timeout=self._options.timeout_seconds,
                allow_redirects=False,
            )
        except requests.RequestException as error:
            raise Unavailable(f"{self.url} gave no answer: {error}") from error
        if reply.status_code != 200:
            raise self._refusal(reply)
        try:
            return reply.json()
        except ValueError:
            return None

    def _authorize(self, request: Any) -> Any:
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"
        return request

    def _refusal(self, reply: requests.Response) -> SamestoryError:
        try:
            said = str(reply.json()["error"]["message"])
        except (ValueError, KeyError, TypeError):
            said = reply.text
        if self._key:
            said = said.replace(self._key, "[the key]")
        status = reply.status_code
        message = f"{self.url} answered HTTP {status}: {' '.join(said.split())[:_MESSAGE_CHARS]}"
        # A spent budget has the status of a rate limit, but does not pass with time.
        if status not in _PASSING_STATUSES or "insufficient_quota" in reply.text:
            return Misconfigured(message)
        return Overloaded(message) if status == 429 else Unavailable(message)
