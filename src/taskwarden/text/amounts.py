"""Budgets as people type them, and money and tokens as people read them."""

import re
from typing import Literal, NamedTuple

from taskwarden.core.errors import Refusal
from taskwarden.messages.words import say

_SCALES = {
    "": 1,
    "k": 1e3,
    "千": 1e3,
    "w": 1e4,
    "万": 1e4,
    "m": 1e6,
    "million": 1e6,
    "百万": 1e6,
    "千万": 1e7,
}
_SCALES |= {"亿": 1e8, "b": 1e9}
_AMOUNT = (
    r"(?P<dollars>(?:us)?\$|usd)? *(?P<number>[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?|\d[\d_]*\.?\d*|\.\d+) *"
    rf"(?P<scale>{'|'.join(sorted(_SCALES, key=len, reverse=True))}) *"
    r"(?:(?P<tokens>个? *(?:tokens?|词元))|(?P<also_dollars>\$|usd|dollars?|美元|美金|刀))?"
)
_MOST = 1e13
_MOST_BARE = 10_000  # a larger number could as well be meant as tokens


class Amount(NamedTuple):
    value: float
    unit: Literal["usd", "tokens"]

    def __str__(self) -> str:
        """Exact, and readable by `parse_amount`."""
        number = f"{self.value:,.6f}".rstrip("0").rstrip(".")
        if self.unit == "usd":
            return f"${number}{'0' * (number[-2:-1] == '.')}"
        return f"{self.value / 1e6:.12g}M tokens" if self.value % 1e5 == 0 else f"{number} tokens"


def parse_amount(typed: object) -> Amount:
    """Money is $20 or a bare 20. Tokens are 5M tokens, or 500万."""
    import unicodedata

    text = unicodedata.normalize("NFKC", str(typed)[:100]).strip().rstrip("。.").lower()
    if re.search(r"[¥€£]|(?<![美词])元|块|rmb|cny", text):
        raise Refusal(
            say(
                '{text!r} is not in dollars: costs are counted in US dollars, so write it like "$20"',
                text=text,
            )
        )
    found = re.fullmatch(_AMOUNT, text)
    money = found and (found["dollars"] or found["also_dollars"])
    if not found or (money and found["tokens"]):
        # In double quotes, a shell takes $2 for a variable.
        raise Refusal(say("{text!r} is not a budget: write it like '$20', 20usd or '5M tokens'", text=text))
    value = float(re.sub("[,_]", "", found["number"])) * _SCALES[found["scale"]]
    in_tokens = found["tokens"] or (found["scale"] and not money)
    if not (in_tokens or money) and _MOST_BARE <= value <= _MOST:
        raise Refusal(
            say("{text!r} is no budget without its unit: write '{text} tokens' or '${text}'", text=text)
        )
    amount = Amount(round(value), "tokens") if in_tokens else Amount(round(value, 6), "usd")
    if not amount.value:
        raise Refusal(
            say("{text!r} is no budget: it is nothing; in a shell, write '$20' or 20usd", text=text)
        )
    if not amount.value <= _MOST:
        raise Refusal(say("{text!r} is no budget: it is too much", text=text))
    return amount


def dollars(cost: float) -> str:
    return "<$0.01" if 0 < cost < 0.005 else f"${cost:,.2f}"


def tokens(count: float) -> str:
    scale, letter = next((pair for pair in ((1e9, "B"), (1e6, "M"), (1e3, "k")) if count >= pair[0]), (1, ""))
    return f"{round(count / scale, 1):g}{letter} tokens"
