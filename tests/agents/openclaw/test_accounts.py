"""What OpenClaw's own files tell: which bots it uses, and whom it works for."""

import contextlib
import json
import sqlite3
from pathlib import Path

import pytest

from taskwarden.config.settings import Settings
from taskwarden.core.effects import Alert
from taskwarden.core.states import AlertType
from taskwarden.text.recipients import Recipient
from tests.support import agent, write_config

ADA, BO = Recipient("feishu", "user:ou_ada"), Recipient("telegram", "42")


@pytest.fixture
def write(env):
    def write(content, name="openclaw.json"):
        (path := Path(env["HOME"], ".openclaw", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path

    return write


def uses(env, service, bot_id):
    return agent("openclaw").uses_bot(Settings(env), service, bot_id)


def owners(env, **extra):
    return list(agent("openclaw").owners(Settings(env), Alert(AlertType.TEST, "", "", "", 0, extra=extra)))


class TestBots:
    @pytest.mark.parametrize(
        ("channels", "service", "used"),
        [
            ({"feishu": {"appId": "7"}}, "feishu", True),
            ({"feishu": {"appId": "7"}}, "dingtalk", False),
            ({"feishu": {"appId": "77"}}, "feishu", False),
            ({"feishu": {"appId": "7", "enabled": False}}, "feishu", False),
            ({"feishu": {"appId": "7", "accounts": {"b": {"appId": "8"}}}}, "feishu", True),
            ({"feishu": {"appId": "7", "accounts": {"default": {"enabled": False}}}}, "feishu", False),
            ({"lark": {"accounts": {"b": {"appId": "7"}}}}, "feishu", True),
            ({"dingtalk-connector": {"clientId": "7"}}, "dingtalk", True),
            ({"dingtalk": {"accounts": {"b": {"appKey": "7", "enabled": False}}}}, "dingtalk", False),
            ({"telegram": {"botToken": "7:x"}}, "telegram", True),
            ({"telegram": {"botToken": "8:x", "tokenFile": "~/.openclaw/token"}}, "telegram", True),
            ({"telegram": {"botToken": "${IN_FILE}"}}, "telegram", True),
            ({"telegram": {"botToken": "$IN_CONFIG"}}, "telegram", True),
            ({"telegram": {"botToken": {"source": "env", "id": "IN_FILE"}}}, "telegram", True),
            ({"telegram": {"botToken": {"source": "file", "provider": "f", "id": "/a/b"}}}, "telegram", True),
            ({"telegram": {"$include": "telegram.json5"}}, "telegram", True),
            ({"telegram": {}}, "telegram", True),
            ({"telegram": {"botToken": "8:x"}}, "telegram", False),
            ({}, "telegram", False),
        ],
    )
    def test_each_way_to_name_one(self, env, write, channels, service, used):
        env["TELEGRAM_BOT_TOKEN"] = "7:x" if channels in ({}, {"telegram": {}}) else "9:x"
        write("7:x\n", "token")
        write('export IN_FILE="7:x" # the bot', ".env")
        write("{botToken: '7:x', /* ours */}", "telegram.json5")
        secrets = {"providers": {"f": {"path": str(write({"a": {"b": "7:x"}}, "secrets.json"))}}}
        write({"channels": channels, "env": {"vars": {"IN_CONFIG": "7:x"}}, "secrets": secrets})
        assert uses(env, service, "7") is used

    def test_a_change_is_seen_and_a_broken_file_changes_nothing(self, env, write):
        seen = []
        for text in ("{channels: {feishu: {appId: 'a'}}} // mine", "{channels: {feis", "{}"):
            write(text)
            seen.append(uses(env, "feishu", "a"))
        assert seen == [True, True, False]

    @pytest.mark.parametrize("odd", [None, 5, "x\0", [[]], {"source": "file", "provider": "", "id": ""}])
    def test_nothing_makes_it_raise(self, env, write, odd):
        options = dict.fromkeys(("accounts", "botToken", "tokenFile", "allowFrom", "dm", "$include"), odd)
        inner = {"channels": {"telegram": options, "x": odd}, "env": odd, "commands": odd, "session": odd}
        for config in (odd, {"channels": odd}, inner | {"$include": "openclaw.json"}):
            write(json.dumps(config))
            assert (uses(env, "telegram", "7"), owners(env)) == (False, [])


class TestOwner:
    @pytest.mark.parametrize(
        ("declared", "feishu", "telegram", "found"),
        [
            (["telegram:42", "feishu:ou_ada"], ["ou_x"], [], [BO, ADA]),
            (["*", "ou_ada", 42], [], [], [ADA, BO]),
            (["discord:42", "telegram:-100", "feishu:oc_1"], ["ou_ada"], [], []),
            (["*"], ["*", "feishu:user:ou_ada", "ou_ada"], [], [ADA]),
            ([], [], ["tg:42"], [BO]),
            ([], ["*"], ["telegram:*"], []),
            ([], ["oc_1"], [], []),
            ([], ["ou_ada"], [42], []),
            ([], [], [42, "@somebody"], []),
            ([], [], [42, "accessGroup:team"], []),
        ],
    )
    def test_from_its_settings(self, env, write, declared, feishu, telegram, found):
        channels = {"feishu": {"allowFrom": feishu}, "telegram": {"allowFrom": telegram}}
        write({"commands": {"ownerAllowFrom": declared}, "channels": channels})
        assert owners(env) == found

    def test_a_bare_id_goes_to_the_account_that_lets_it_in(self, env, write):
        channels = {"discord": {}, "telegram": {"accounts": {"a": {}, "b": {}}}}
        write(config := {"commands": {"ownerAllowFrom": ["42"]}, "channels": channels})
        assert owners(env) == []
        channels["telegram"]["accounts"]["b"]["allowFrom"] = [42]
        write(config)
        assert owners(env) == [BO._replace(account="b")]

    def store(self, path, table, columns, *rows):
        with contextlib.closing(sqlite3.connect(path)) as db, db:
            db.execute(f"CREATE TABLE {table} ({columns})")
            db.executemany(f"INSERT INTO {table} VALUES (?, ?, ?)", rows)

    def test_from_its_pairings_old_and_new(self, env, write):
        write({"channels": {"telegram": {}}})
        rows = ("telegram", "default", "42"), ("discord", "default", "9")
        state = write("", "state/openclaw.sqlite")
        self.store(state, "channel_pairing_allow_entries", "channel_key, account_id, entry", *rows)
        assert owners(env) == [BO]
        write({"allowFrom": ["43"]}, "credentials/telegram-default-allowFrom.json")
        assert owners(env) == []
        state.write_text("not a database, so it may hold anyone")
        assert owners(env) == []

    @pytest.mark.parametrize(
        ("writers", "found"),
        [
            (
                [
                    ("main", "feishu", "ou_ada"),
                    ("main", None, "cli"),
                    ("feishu:group:oc_1", "feishu", "ou_b"),
                ],
                [ADA],
            ),
            ([("main", "feishu", "ou_ada"), ("main", "feishu", "ou_b")], []),
            ([("main", "telegram", "42")], []),
        ],
    )
    def test_from_who_has_written_to_it(self, env, write, writers, found):
        write({"channels": {"feishu": {"allowFrom": ["*"]}, "telegram": {"allowFrom": ["*"]}}})
        rows = [
            (f"agent:main:{session}", json.dumps({"pluginId": channel, "accountId": "default"}), person)
            for session, channel, person in writers
        ]
        file = write("", "agents/main/agent/openclaw-agent.sqlite")
        self.store(file, "session_participants", "session_key, identity_namespace, actor_id", *rows)
        assert owners(env) == found

    def test_a_person_whom_the_user_named_goes_first(self, env, write):
        write({"channels": {"telegram": {"allowFrom": [42]}}})
        assert (owners(env), owners(env, fallback_user="ou_1")) == ([BO], [])
        write_config(env, '[notify]\ndefault_user = "ou_1"')
        assert owners(env) == []
