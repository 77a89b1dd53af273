"""Loopback stand-ins for the chats, which a test drives as a person would. `base.StandIn` says how."""

from tests.notify.chat.stand_ins.dingtalk import DingTalkStandIn
from tests.notify.chat.stand_ins.feishu import FeishuStandIn
from tests.notify.chat.stand_ins.telegram import TelegramStandIn

STAND_INS = {kind.service: kind for kind in (FeishuStandIn, DingTalkStandIn, TelegramStandIn)}
