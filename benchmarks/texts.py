"""What agents say and read, made up with a seed: varied, of the usual sizes, in English and Chinese.

Code comes from this Python's standard library, so that it compresses as real code does. Chinese is drawn
from the pairs of characters in our own guide, by their frequency.
"""

import random
import re
import sysconfig
from functools import cache
from itertools import pairwise
from pathlib import Path

_COMMANDS = ("pytest -q {path}", "git diff {path}", "grep -rn {word} src", "ruff check {path}", "make {word}")
_ERRORS = (
    "Error: connection refused on port {number}",
    "AssertionError: expected {number} in test_{word}",
    "fatal: cannot open {path}",
    "错误：第{number}次请求被拒绝",
)


@cache
def _code():
    folder = Path(sysconfig.get_path("stdlib"))
    files = sorted([*folder.glob("*.py"), *folder.glob("[a-r]*/*.py"), *folder.glob("[u-z]*/*.py")])
    texts = {str(file.relative_to(folder)): file.read_text("utf-8", "replace") for file in files}
    return [(name, text) for name, text in texts.items() if len(text) > 6000]


@cache
def _english():
    return re.findall(r"\b[a-z]{3,12}\b", "".join(text for _, text in _code()[::5]))


@cache
def _chinese():
    guide = (Path(__file__).parent.parent / "docs" / "guide.zh-CN.md").read_text("utf-8")
    return [a + b for run in re.findall("[一-鿿]+", guide) for a, b in pairwise(run)]


class Writer:
    """One session's texts. It keeps to a few dozen files and to one language, as a session does."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.chinese = self.chance.random() < 0.4
        self._files = self.chance.sample(_code(), 40)

    def prose(self, words):
        pick = self.chance.choices
        if self.chinese:
            return "，".join("".join(pick(_chinese(), k=6)) for _ in range(words // 6 + 1)) + "。"
        return " ".join(pick(_english(), k=words)).capitalize() + "."

    def _filled(self, template):
        word, path = self.chance.choice(_english()), f"src/{self.chance.choice(self._files)[0]}"
        return template.format(word=word, path=path, number=self.chance.randrange(9999))

    def error(self):
        return self._filled(self.chance.choice(_ERRORS))

    def _excerpt(self, text, usual):
        size = min(int(self.chance.lognormvariate(0, 0.9) * usual), 5000)
        start = self.chance.randrange(len(text) - size)
        return text[start : start + size]

    def _log(self):
        chance = self.chance
        return "\n".join(
            self._filled("{path}::test_{word} PASSED")
            + f" in {chance.random() * 9:.2f}s at {chance.getrandbits(28):07x}"
            for _ in range(chance.randint(1, 25))
        )

    def call(self):
        """A tool, its arguments, its result, and whether it failed."""
        name, text = self.chance.choice(self._files)
        path, roll = f"/home/user/work/src/{name}", self.chance.random()
        if roll < 0.35:
            return "Read", {"file_path": path, "offset": int(roll * 5000)}, self._excerpt(text, 2000), False
        if roll < 0.5:
            old = self._excerpt(text, 200)
            change = {"old_string": old, "new_string": f"{old}  # {self.prose(8)}"}
            return "Edit", {"file_path": path} | change, f"The file {path} has been updated.", False
        arguments = {"command": self._filled(self.chance.choice(_COMMANDS)), "description": self.prose(6)}
        if roll < 0.54:
            return "Bash", arguments, self.error(), True
        return "Bash", arguments, self._log() if roll < 0.85 else self.prose(90), False
