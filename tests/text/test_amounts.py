import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskwarden.core.errors import Refusal
from taskwarden.text.amounts import Amount, parse_amount


@pytest.mark.parametrize(
    ("written", "spellings"),
    [
        ("$20", ["$20", 20, 20.0, " 20 USD ", "US$20", "20$", "＄２０", "20美元", "20 dollars", "$20.00。"]),
        ("$1,200.50", ["$1,200.5", "1200.50", "$1.2005k"]),
        (
            "5M tokens",
            [
                "5M tokens",
                "5m",
                "5,000,000 Tokens",
                "500万",
                "500万个token",
                "5 million tokens",
                "5000k tokens",
            ],
        ),
        ("1,500 tokens", ["1.5k tokens", "1500 tokens"]),
    ],
)
def test_spellings(written, spellings):
    assert {str(parse_amount(typed)) for typed in spellings} == {written}


@pytest.mark.parametrize(
    ("typed", "why"),
    [
        ("¥100", "dollars"),
        ("100元", "dollars"),
        ("0", "shell"),
        ("", "like"),
        ("-5", "like"),
        ("1,5", "like"),
        ("$5 tokens", "like"),
        (True, "like"),
        ("9" * 400, "too much"),
        ("nan", "like"),
        ("$0,500", "like"),
        (5000000, "without its unit"),
    ],
    ids=range(12),
)
def test_refusals(typed, why):
    with pytest.raises(Refusal, match=why):
        parse_amount(typed)


@given(st.integers(1, 10**12), st.sampled_from(["usd", "tokens"]))
def test_what_is_written_reads_back(number, unit):
    amount = Amount(number / 100 if unit == "usd" else number, unit)
    assert parse_amount(str(amount)) == amount
