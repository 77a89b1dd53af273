"""The generic webhook: one JSON object per alert, signed as Standard Webhooks describes."""

import base64
import hmac

from taskwarden.config.channels import WebhookSettings, with_environment
from taskwarden.config.settings import Settings
from taskwarden.core.errors import Refusal
from taskwarden.messages.words import say
from taskwarden.notify import http
from taskwarden.notify.channel import Channel, Delayed, Rejected, Undelivered, Unreachable
from taskwarden.notify.message import Message
from taskwarden.notify.url_channel import UrlChannel

# These would answer our JSON with HTTP 200, and show nothing.
_ROBOTS = {
    "/open-apis/bot/v2/hook/": "feishu_webhook",
    "/robot/send?access_token=": "dingtalk_webhook",
    "/cgi-bin/webhook/send?key=": "wecom",
}


def sign(secret: str, message_id: str, timestamp: str, body: bytes) -> str:
    encoded = secret.removeprefix("whsec_")
    key = secret.encode() if encoded == secret else base64.b64decode(encoded + "==")
    digest = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return "v1," + base64.b64encode(digest).decode()


class GenericWebhook(UrlChannel):
    name = "webhook"
    # A program reads this: every alert by itself, as it was written, and as fast as it is taken.
    merges = False
    markup = False
    gap = 0.0
    max_bytes = 32_000

    @classmethod
    def configured(cls, settings: Settings) -> list[Channel]:
        config = with_environment(settings, WebhookSettings)
        for path, name in _ROBOTS.items():
            if path in config.url:
                raise Refusal(
                    say("the webhook URL is a chat robot's: move it to url under [notify.{name}]", name=name)
                )
        return [cls(config)] if config.url else []

    def send(self, message: Message) -> None:
        body = http.encode({"id": message.key, **message.facts, "text": message.text}).encode()
        headers = {"Idempotency-Key": message.key}
        if self._secret:
            timestamp = str(int(self._clock()))
            headers |= {
                "Webhook-Id": message.key,
                "Webhook-Timestamp": timestamp,
                "Webhook-Signature": sign(self._secret, message.key, timestamp, body),
            }
        reply = http.request("POST", self._url, body, headers)
        reason = f"HTTP {reply.status}"
        if reply.busy or reply.unrouted:
            raise Delayed(reason, reply.pause())
        if reply.status == 413:
            raise Rejected(reason)
        if reply.status == 410:  # Standard Webhooks' way to say that no more are wanted
            raise Unreachable(reason)
        # A proxy or a login service in mid-deploy may answer anything, so these get a few more tries.
        if 300 <= reply.status < 400:
            raise Undelivered(say("{reason} (redirects are not followed: give the final URL)", reason=reason))
        if reply.status >= 400:
            raise Undelivered(reason)
        if reply.body.get("ok") is False or reply.code("errcode"):
            raise Undelivered(
                say("{reason}, but the answer is {answer}", reason=reason, answer=http.encode(reply.body))
            )
