import pytest

from taskwarden.agents.meter import Tokens
from taskwarden.config.settings import Settings
from taskwarden.core.errors import Refusal
from taskwarden.core.events import Open
from taskwarden.usage import reports, storing
from taskwarden.usage.pricing.prices import PriceList
from tests.support import write_config
from tests.usage.rows import NOW, SONNET, append, counted, reply

K = 1000


@pytest.fixture
def cost(env):
    def cost(model, *tokens, config="", speed="", at=NOW):
        write_config(env, config)
        found = PriceList(Settings(env)).cost(model, speed, at, Tokens(*tokens))
        return found and round(found, 6)

    return cost


def test_list_prices(cost):
    assert cost(SONNET, K, K, K, K) == 0.02205
    assert cost(SONNET, 0, 0, 3 * K, 0, K) == 0.0135
    assert cost(SONNET, K, K, 0, 199 * K) == 0.0777
    assert cost(SONNET, K, K, K, 199 * K, K) == 0.1599  # over 200,000 in all, so each token costs more
    assert cost("claude-opus-5-6", K, speed="fast") == 2 * cost("claude-opus-5-6", K)
    assert cost("claude-opus-4-6", 300 * K, at=1_770_000_000) == 2 * cost("claude-opus-4-6", 300 * K)
    assert [cost(model, K) for model in ("house-model", "", "unknown")] == [None] * 3
    namesakes = ("deepseek/deepseek-r1:free", "deepseek-r1:7b", "ollama/deepseek-r1")
    assert [cost(model, K, K) for model in namesakes] == [0, None, None]


@pytest.mark.parametrize(
    "model", ["Anthropic/claude-sonnet-4.5", "us.anthropic.claude-sonnet-4-5-20250929-v1:0", "glm-4.6"]
)
def test_models_are_found_as_relays_spell_them(cost, model):
    assert cost(model, K)


@pytest.mark.parametrize(
    "config",
    [
        '[prices.models."Own-4.6"]\ninput = 2\noutput = 8.0',
        '[prices.models.own-4.6]\nInput = "$2"\noutput = "8 USD / 1M tokens"',
        '[prices]\nyuan-per-dollar = 7\nmodels = {"own-*" = {input = "￥14", output = "５６元/百万tokens"}}',
        '[prices.models]\n"*" = {factor = 9}\n"own*" = {input = 4, output = 16, factor = 0.5}',
    ],
)
def test_overrides_as_people_type_them(cost, config):
    assert cost("own-4.6", K, K, K, K, K, config=config) == 0.014


def test_a_relay_sells_a_listed_model_under_its_own_name_and_at_a_discount(cost):
    config = f'[prices.models]\n"smart[1m]" = {{like = "{SONNET}", factor = 0.5}}'
    config += "\nfree = {input = 0, output = 0}"
    assert cost("smart[1m]", 300 * K, config=config) == 0.9
    assert cost("free", K, config=config) == 0


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ("input = 1", "both input and output"),
        ("input = -1\noutput = 1", "m.input"),
        ("input = nan\noutput = 1", "m.input"),
        ('input = "1,5"\noutput = 1', "not a price"),
        ('input = "$0.002/1K"\noutput = 1', "for a million tokens"),
        ('input = "¥4"\noutput = 1', "yuan_per_dollar"),
        ("ouput = 1", "did you mean 'output'"),
        ('input = 1\noutput = 1\nlike = "x"', "prices of its own"),
    ],
)
def test_a_mistake_is_explained(cost, fields, said):
    with pytest.raises(Refusal, match=said):
        cost("m", config=f"[prices.models.m]\n{fields}")


def test_a_new_price_applies_to_what_is_counted_already(database, env, warden, folder, monkeypatch):
    monkeypatch.setattr(storing, "_MOST_REPRICED", 1)
    append(folder / "s1.jsonl", *(reply(key, 0, model="own", session=key) for key in "abc"))
    assert counted(warden)[4:] == (None, ("own",))
    (folder / "s1.jsonl").unlink()
    warden.apply(Open("t", NOW, "goal", "agent"))
    reports.add(warden, "t", model="own", input_tokens=5, cost_usd=1)
    for price, expected in (("input = 10000\noutput = 0", (4, ())), ("", (1, ("own",)))):
        write_config(env, f"[prices.models.own]\n{price}")
        warden.settings = Settings(env)
        assert counted(warden)[4:] == expected
