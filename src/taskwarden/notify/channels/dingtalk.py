"""DingTalk: one-to-one messages from an app's robot, and the texts that people write to it."""

import time
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import urlencode

from taskwarden.config.channels import DingTalkSettings, with_environment
from taskwarden.config.settings import Settings
from taskwarden.messages.words import Words, say
from taskwarden.notify import http
from taskwarden.notify.channel import Channel, Delayed, Rejected, Undelivered, Unreachable
from taskwarden.notify.chat.base import Chat, Listening
from taskwarden.notify.error_codes import out_of_quota, with_fix
from taskwarden.notify.message import Message
from taskwarden.text.recipients import Recipient

# These are beginnings of codes.
_THROTTLED = (
    *("send.too.fast", "send.byToken.tooFast", "too.many.", "system.error"),
    "Forbidden.AccessDenied.QpsLimit",
)
_QUOTA_SPENT = {"Forbidden.AccessDenied.ApiCountLimitForOrg", "90020"}
_BAD_TOKEN = ("InvalidAuthentication", "invalidParameter.token.invalid", "token.notExisted")
_UNKNOWN_USER = Words("the id must be the organisation's userId of someone who can see the app")
_PERMANENT = {
    "invalidClientIdOrSecret": Words("check app_key and app_secret"),
    "authFailed": Words("check app_key and app_secret"),
    "Forbidden.AccessDenied.AccessTokenPermissionDenied": Words("grant the scope qyapi_robot_sendmsg"),
    "staffId.notExisted": _UNKNOWN_USER,
    "chatbotId.notAllow.sendOTO": Words("enable the robot and publish the app"),
    "robot.oto.notExist": Words("the user has no one-to-one chat with the robot: have them write to it once"),
    "invalidParameter.robotCode.auth": Words("check robot_code"),
}


class DingTalk(Chat):
    name = "dingtalk"
    markup = False
    # No rate is documented, so keep to the group robot's 20 a minute.
    gap = 4.0
    max_bytes = 14_000

    @classmethod
    def configured(cls, settings: Settings) -> list[Channel]:
        config = with_environment(settings, DingTalkSettings, together=("app_key", "app_secret"))
        return [cls(config)] if config.app_key else []

    def __init__(self, config: DingTalkSettings, clock: Callable[[], float] = time.time) -> None:
        self.events = config.events
        self.secrets = (config.app_secret,)
        self.listens = config.listen
        self.bot_id = config.app_key
        self._config = config
        self._api = config.base_url.rstrip("/") + "/v1.0"
        self._token = http.Token(self._fetch_token, clock)

    def reaches(self, recipient: Recipient) -> bool:
        return recipient.service == "dingtalk" and not recipient.address.startswith("group:")

    def weigh(self, text: str) -> int:
        return len(http.encode(text).encode())

    def probe(self) -> None:
        self._token.renew()

    def send(self, message: Message) -> str:
        body = {
            "robotCode": self._config.robot_code or self._config.app_key,
            "userIds": [message.to[0].address],
            "msgKey": "sampleText",
            "msgParam": http.encode({"content": message.text}),
        }
        url = f"{self._api}/robot/oToMessages/batchSend"
        reply = self._token.use(
            lambda token: http.post(url, body, {"x-acs-dingtalk-access-token": token}),
            refused=lambda reply: reply.status == 401 or reply.body.get("code") in _BAD_TOKEN,
        )
        if reply.body.get("invalidStaffIdList"):
            raise with_fix(say("DingTalk does not know this user"), _UNKNOWN_USER)
        if reply.body.get("filteredStaffIdList"):
            raise Unreachable(say("DingTalk filtered this user out"))
        if reply.body.get("flowControlledStaffIdList"):
            raise Delayed(say("DingTalk is holding back messages to this user"), after=60)
        if not reply.body.get("processQueryKey"):
            raise _failure(reply)
        return http.text_at(reply.body, "processQueryKey")

    def listen(self, listening: Listening) -> None:
        from taskwarden.notify.chat import dingtalk_stream, socket

        with suppress(socket.ListeningStopped):
            dingtalk_stream.listen(socket.unless_stopped(listening.stop, self._stream_url), listening)

    def probe_listening(self, *, ours_is_open: bool) -> None:
        # A ticket that is not used takes nothing. DingTalk does not tell who else is connected.
        self._stream_url()

    def _stream_url(self) -> str:
        """With a ticket that works once, within 90 seconds."""
        body = {
            "clientId": self._config.app_key,
            "clientSecret": self._config.app_secret,
            "subscriptions": [{"type": "CALLBACK", "topic": "/v1.0/im/bot/messages/get"}],
        }
        reply = http.post(f"{self._api}/gateway/connections/open", body)
        endpoint, ticket = http.text_at(reply.body, "endpoint"), http.text_at(reply.body, "ticket")
        if not (endpoint and ticket):
            raise _failure(reply.without(self._config.app_secret))
        return f"{endpoint}?{urlencode({'ticket': ticket})}"

    def _fetch_token(self) -> tuple[str, int]:
        credentials = {"appKey": self._config.app_key, "appSecret": self._config.app_secret}
        reply = http.post(f"{self._api}/oauth2/accessToken", credentials)
        if not reply.body.get("accessToken"):
            raise _failure(reply.without(self._config.app_secret))
        return str(reply.body["accessToken"]), reply.code("expireIn") or 0


def _failure(reply: http.Reply) -> Undelivered:
    code, reason = str(reply.body.get("code")), reply.reason("code", "message")
    if code in _QUOTA_SPENT:
        return out_of_quota(reason)
    if code.startswith(_THROTTLED):
        return Delayed(reason)
    if code in _PERMANENT:
        return with_fix(reason, _PERMANENT[code])
    if code.startswith(("contain.", "invalidParameter.msg")):
        return Rejected(reason)
    if code.startswith("invalidParameter.") and code not in _BAD_TOKEN:
        return Unreachable(reason)
    return reply.failure("code", "message")
