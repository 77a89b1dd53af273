"""How alike two goals are: the share of one goal's rare terms that the other holds."""

import math
from collections.abc import Mapping

from taskwarden.store.search.terms import is_character, pieces, stem, terms, words

# Two goals that share only these, as "fix the build" and "fix a typo" do, are not related.
_COMMON_WORDS = """
add build change check create fix implement improve make new refactor remove run task update use write
一个 一下 帮我 任务 优化 修复 修改 创建 功能 增加 处理 完成 实现
开发 执行 新增 更新 检查 模块 添加 编写 进行 重构 问题
"""
_COMMONPLACE = frozenset(map(stem, _COMMON_WORDS.split()))
LEAST_SHARE = 0.15


def rarity(holders: int, total: int) -> float:
    """BM25's weight for a term that `holders` of `total` goals have."""
    return math.log(1 + (max(total - holders, 0) + 0.5) / (holders + 0.5))


class Likeness:
    """Scores other goals against one goal, given the rarity of its terms."""

    def __init__(self, goal: str, rarities: Mapping[str, float]) -> None:
        self._own = terms(goal)
        self.weights = {term: self._own[term] * rare for term, rare in rarities.items()}
        # Runs of three letters give some credit to a near miss: `auth` for `authentication`, or a typo.
        self._spellings = [
            (_trigrams(word), rarities[stem(word)] * len(word) / 6)
            for word in sorted(words(goal))
            if stem(word) in rarities
        ]
        self._best = sum(self.weights.values()) + sum(weight for _, weight in self._spellings)
        self._patience = 15 + sum(self._own.values()) / 2
        whole_words = {term for term in self._own if not is_character(term)}
        self._telling = (
            {t for t in whole_words - _COMMONPLACE if not t.isdigit()} or whole_words or set(self._own)
        )

    def lies_in(self, its_terms: set[str]) -> bool:
        """Whether the other goal says all that this one does."""
        return self._own.keys() <= its_terms

    def of(self, other: str, its_terms: set[str], its_size: float) -> float:
        """1 for the same goal, 0 for an unrelated one. `its_size` is the sum of its terms' weights."""
        shared = its_terms & self._own.keys()
        if not shared & self._telling:
            return 0.0
        spelled = f" {' '.join([*pieces(other), *shared])} "
        held = sum(self.weights.get(term, 0.0) for term in shared)
        held += sum(
            weight * sum(gram in spelled for gram in grams) / len(grams) for grams, weight in self._spellings
        )
        share = held / self._best
        shared_size = sum(self._own[term] for term in shared)
        # A long prompt is related to a short goal that it covers, however small a part of it that is.
        if share < LEAST_SHARE and shared_size < its_size * 0.6:
            return 0.0
        return min(share, 1.0) / (1 + max(its_size - shared_size, 0) / self._patience)


def _trigrams(word: str) -> set[str]:
    padded = f" {word} "
    return {padded[start : start + 3] for start in range(len(word))}
