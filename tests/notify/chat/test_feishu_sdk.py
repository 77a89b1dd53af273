"""Feishu's own SDK as the bot, to show that the stand-in and our codec speak the real protocol."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

from tests.conftest import OUTER_ENV
from tests.notify.chat.stand_ins import FeishuStandIn
from tests.notify.chat.stand_ins.listener import Bot
from tests.support import until

pytestmark = pytest.mark.live
VERSION = "1.7.5"
SCRIPT = """
import json, sys
import lark_oapi as lark
from lark_oapi.api.event.v1 import GetConnectionRequest
from lark_oapi.api.im.v1 import PatchMessageRequest, PatchMessageRequestBody
from lark_oapi.event.callback.model.p2_card_action_trigger import P2CardActionTriggerResponse

app_id, secret, domain, card = sys.argv[1:]
api = lark.Client.builder().app_id(app_id).app_secret(secret).domain(domain).build()

def tell(*facts):
    print(json.dumps(facts), flush=True)

def on_text(data):
    message = data.event.message
    tell(data.event.sender.sender_id.open_id, message.parent_id, message.mentions[0].id.open_id,
         json.loads(message.content)["text"])

def on_press(data):
    event = data.event
    body = PatchMessageRequestBody.builder().content(card).build()
    patch = PatchMessageRequest.builder().message_id(event.context.open_message_id).request_body(body).build()
    count = api.event.v1.connection.get(GetConnectionRequest.builder().build()).data.online_instance_cnt
    tell(event.operator.open_id, event.action.value, count, api.im.v1.message.patch(patch).code)
    return P2CardActionTriggerResponse({"toast": {"type": "info", "content": "收到"}})

handler = lark.EventDispatcherHandler.builder("", "").register_p2_im_message_receive_v1(on_text)
handler = handler.register_p2_card_action_trigger(on_press).build()
lark.ws.Client(app_id, secret, lark.LogLevel.ERROR, handler, domain, auto_reconnect=False).start()
"""


def python_with_sdk():
    """In an environment of its own, since it needs an older websockets."""
    folder = Path(__file__).parents[3] / ".cache" / f"lark-oapi-{VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not (done := folder / "installed").exists():
            subprocess.run([sys.executable, "-m", "venv", folder], check=True)
            install = [folder / "bin/pip", "install", "-q", "--no-compile", f"lark-oapi=={VERSION}"]
            subprocess.run(install, check=True, stdin=subprocess.DEVNULL, env=OUTER_ENV)
            done.touch()
    return folder / "bin/python"


def test_the_official_sdk_understands_the_stand_in(env):
    title = {"tag": "plain_text", "content": "Allowed"}
    card = json.dumps({"config": {"update_multi": True}, "header": {"title": title}, "elements": []})
    with FeishuStandIn() as far:
        far.ping_interval = 1
        bot = Bot(far, env)
        shown = far.shown(bot.chat.send(bot.message()))
        command = [python_with_sdk(), "-c", SCRIPT, far.app_id, far.app_secret, far.base_url, card]
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as sdk:
            try:
                # A ping counts only if it is the very frame that we would send.
                until(lambda: far.pings >= 2 or sdk.poll() is not None, 120)
                text = far.say("alice", "长" * 5000, quoted=shown, group="team")
                facts = json.loads(sdk.stdout.readline())
                assert facts == ["ou_alice", shown.id, far.bot, "@_user_1 " + "长" * 5000]
                press = far.press("bob", shown, "Allow")
                assert json.loads(sdk.stdout.readline()) == ["ou_bob", {"taskwarden": "a:1"}, 1, 0]
                until(lambda: text.acknowledged and press.acknowledged)
                assert (press.toast, shown.text, shown.buttons) == ("收到", "Allowed", {})
            finally:
                sdk.kill()
