"""Plain-text mail over SMTP, with the server's certificate verified."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING

from taskwarden.config.channels import EmailSettings, with_environment
from taskwarden.config.settings import Settings
from taskwarden.core.errors import Refusal
from taskwarden.messages.words import say
from taskwarden.notify import http
from taskwarden.notify.channel import Channel, Delayed, Rejected, Undelivered, Unreachable
from taskwarden.notify.message import Message
from taskwarden.text.recipients import Recipient

if TYPE_CHECKING:
    import smtplib
    import ssl

# RFC 5321, 4.5.3.2.6. A server may check a mail at length before it answers, and delivers it even if we have
# hung up: each try would be one more copy.
_ACCEPT_SECONDS = 600.0
# Some servers hold their greeting back, to shake off spammers.
_GREETING_SECONDS = 30.0


class Email(Channel):
    name = "email"
    personal = True
    markup = False
    gap = 3.0
    max_bytes = 200_000
    longest_send = _ACCEPT_SECONDS + 4 * _GREETING_SECONDS

    @classmethod
    def configured(cls, settings: Settings) -> list[Channel]:
        config = with_environment(settings, EmailSettings)
        if config.host and "@" not in (config.sender or config.username):
            raise Refusal(say("notify.email.sender must be an address, unless username is one"))
        return [cls(config)] if config.host else []

    def __init__(self, config: EmailSettings) -> None:
        self.events = config.events
        self.secrets = (config.password,)
        self._config = config

    def reaches(self, recipient: Recipient) -> bool:
        return recipient.service == "email"

    def probe(self) -> None:
        with self._session(http.TIMEOUT):
            pass

    def send(self, message: Message) -> None:
        from email.message import EmailMessage
        from email.policy import SMTP
        from email.utils import formatdate, parseaddr

        mail = EmailMessage(SMTP.clone(cte_type="7bit"))
        mail["From"] = sender = self._config.sender or self._config.username
        mail["To"] = message.to[0].address
        # The mail library would decode "=?...?=", and with it any line break hidden inside.
        mail["Subject"] = " ".join(message.title.split()).replace("=?", "= ?")
        mail["Date"] = formatdate(localtime=True)
        mail["Message-ID"] = f"<{message.key}@{parseaddr(sender)[1].rpartition('@')[2]}>"
        mail["Auto-Submitted"] = "auto-generated"
        mail.set_content(message.text)
        with self._session(_GREETING_SECONDS) as server:
            _set_timeout(server, _ACCEPT_SECONDS)
            server.send_message(mail)

    @contextmanager
    def _session(self, timeout: float) -> Iterator["smtplib.SMTP"]:
        import smtplib

        config = self._config
        try:
            context = _tls_context(config.ca_file)
        except OSError as error:
            raise Unreachable(say("cannot read ca_file: {error}", error=error)) from None
        security = config.security or ("tls" if config.port == 465 else "starttls")
        try:
            server = (
                smtplib.SMTP_SSL(config.host, config.port, timeout=timeout, context=context)
                if security == "tls"
                else smtplib.SMTP(config.host, config.port, timeout=timeout)
            )
            with closing(server):
                if security == "starttls":
                    server.starttls(context=context)
                if config.password:
                    _log_in(server, config.username, config.password)
                yield server
                # The mail is accepted by now, however the farewell goes.
                with suppress(OSError):
                    _set_timeout(server, http.TIMEOUT)
                    server.quit()
        except OSError as error:
            raise self._failure(error) from None

    def _failure(self, error: OSError) -> Undelivered:
        import smtplib
        import ssl

        if isinstance(error, ssl.SSLCertVerificationError):
            return Unreachable(
                say("the server's certificate is not trusted: {why}", why=error.verify_message)
            )
        if isinstance(error, smtplib.SMTPNotSupportedError):
            return Unreachable(say("{error} (check port and security)", error=error))
        if isinstance(error, smtplib.SMTPRecipientsRefused):
            [(code, text)] = error.recipients.values()
        elif isinstance(error, smtplib.SMTPResponseException):
            code, text = error.smtp_code, error.smtp_error  # type: ignore[assignment]
        else:
            return Delayed(say("cannot reach {host}: {error}", host=self._config.host, error=error))
        reason = f"SMTP {code}: {text.decode(errors='replace') if isinstance(text, bytes) else text}"
        if code < 500:
            return Delayed(reason)
        return Rejected(reason) if isinstance(error, smtplib.SMTPDataError) else Unreachable(reason)


def _tls_context(ca_file: str) -> "ssl.SSLContext":
    import ssl

    import certifi

    context = ssl.create_default_context(cafile=os.path.expanduser(ca_file) or None)
    if not (ca_file or os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR")):
        # python.org's Python for macOS comes with no root certificates.
        context.load_verify_locations(certifi.where())
    return context


def _set_timeout(server: "smtplib.SMTP", seconds: float) -> None:
    if server.sock:
        server.sock.settimeout(seconds)


def _log_in(server: "smtplib.SMTP", username: str, password: str) -> None:
    """One mechanism at a time. Of a server that refuses and hangs up, smtplib reports only the hanging up."""
    import smtplib

    server.ehlo_or_helo_if_needed()
    offered = server.esmtp_features.get("auth", "").split()
    refusals: list[smtplib.SMTPAuthenticationError] = []
    for mechanism in (name for name in ("CRAM-MD5", "PLAIN", "LOGIN") if name in offered):
        server.esmtp_features["auth"] = mechanism
        try:
            server.login(username, password)
            return
        except smtplib.SMTPAuthenticationError as refusal:
            refusals.append(refusal)
        except OSError:
            if not refusals:
                raise
            break
    if not refusals:
        raise smtplib.SMTPNotSupportedError(say("the server offers no login by password"))
    raise next((refusal for refusal in refusals if refusal.smtp_code == 535), refusals[-1])
