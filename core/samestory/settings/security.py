"""Who may call the API and open the web page, and how the traffic is encrypted."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, SecretStr, model_validator

from samestory.settings.section import Section, UserPath

# A token that was pasted or read from a file often ends in a line break, which no header can carry.
Token = Annotated[SecretStr, AfterValidator(lambda one: SecretStr(one.get_secret_value().strip()))]


class SecuritySettings(Section):
    read_tokens: list[Token] = Field(default_factory=list)
    """Bearer tokens that may read. Once any token is set, every caller must present one."""
    write_tokens: list[Token] = Field(default_factory=list)
    """Bearer tokens that may also ingest, delete and correct."""
    token: Token = SecretStr("")
    """The token that this process presents to the services it calls. By default, the first of
    `write_tokens`, or else of `read_tokens`."""
    certificate: UserPath | None = None
    """This process's certificate chain, in PEM. With it, servers speak only TLS."""
    private_key: UserPath | None = None
    """The certificate's key, in PEM."""
    ca: UserPath | None = None
    """The authority that servers' certificates are checked against, in PEM. With it or with
    `certificate`, calls use TLS."""
    client_ca: UserPath | None = None
    """Callers must show a certificate from this authority (mutual TLS), in PEM."""
    allow_open: bool = False
    """Listen beyond loopback without tokens or mutual TLS, and send a token there without TLS."""
    calls_per_minute: int = Field(default=60_000, ge=0)
    """How many calls one IP address may make to each gRPC server. 0 is no limit."""
    web_requests_per_minute: int = Field(default=6000, ge=0)
    """How many requests one IP address may make to the web page. 0 is no limit."""

    @property
    def presented_token(self) -> SecretStr:
        return next(filter(None, [self.token, *self.write_tokens, *self.read_tokens]), self.token)

    @model_validator(mode="after")
    def _has_all_that_tls_needs(self) -> Self:
        if bool(self.certificate) != bool(self.private_key):
            raise ValueError("certificate and private_key must be set together")
        if self.client_ca and not self.certificate:
            raise ValueError("client_ca needs a certificate, since without one there is no TLS")
        return self
