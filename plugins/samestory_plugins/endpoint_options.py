"""The settings of a server with OpenAI's API. Listing plugins needs them, but no HTTP library."""

from pydantic import Field, HttpUrl, SecretStr

from samestory.settings.section import Section


class EndpointOptions(Section):
    url: HttpUrl | None = None
    """The API's base address, such as `http://localhost:11434/v1`. It must be set."""
    model: str = ""
    """The model's name on that server. It must be set."""
    api_key: SecretStr = SecretStr("")
    """Sent as a bearer token."""
    timeout_seconds: float = Field(default=60, gt=0)
    """How long the server may stay silent."""
    retries: int = Field(default=4, ge=0, le=10)
    """How often a request is sent again after a lost connection or HTTP 408, 409, 429 or
    5xx. The waits double, or follow `Retry-After` up to a minute."""
