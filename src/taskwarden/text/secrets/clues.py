"""Quick signs that a text may hold a secret. Most texts have none, and are looked at no further."""

import re
from functools import lru_cache

# Parts of the names that secrets go by.
_STEMS = ("pass", "pw", "secret", "token", "key", "auth", "cred", "cookie", "psk", "sig", "salt", "sess")
CHINESE_PASSWORDS = ("密码", "密碼", "口令", "授权码")
CHINESE_KEYS = ("密钥", "秘钥", "私钥", "密鑰", "金鑰", "令牌", "凭证", "凭据")
# These are in much of what agents print, and only look like a stem.
_HARMLESS = frozenset((b"passed", b"passes", b"passing", b"author", b"keyword", b"design", b"signal"))
# The name of each file of secrets has one of these.
_FILE_WORDS = b"""
    env envrc netrc pgpass npmrc pypirc credentials kube kubeconfig docker secrets secret htpasswd shadow cnf
    tfvars rsa dsa ecdsa ed25519 key pem p12 pfx p8 ppk token auth gh s3cfg boto rclone vars account admin k3s
    yarnrc pass dockercfg privkey
    """
FILE_WORDS = frozenset(_FILE_WORDS.split())
PATH_KEYS = ("file_path", "filePath", "path", "paths", "file", "filename", "absolute_path", "glob", "include")
COMMAND_KEYS = ("command", "cmd", "raw", "input", "patch")
LONGEST_COMMAND = 30_000
LONG = 8
MIXED_WORD = b"*"
_SPACED = bytes(c if c < 128 and chr(c).isalnum() else 32 for c in range(256))


def words_in(text: str) -> set[bytes]:
    """The distinct runs of ASCII letters and digits, in lower case, and the signs that `forms` goes by.

    A long one that is neither a plain word nor a number may be part of a key. It adds `MIXED_WORD`, and
    its first three letters with that mark after them.
    """
    raw = text.encode("ascii", "replace")
    if "%" in text:
        raw = re.sub(rb"%[0-7][0-9A-F]", b" ", raw)
    distinct = set(raw.translate(_SPACED).split())
    words = {sign for sign in (b"@", b"*:", b":AA") if sign in raw}
    words.update(b" ".join(distinct).lower().split())
    for word in [word for word in distinct if len(word) >= LONG]:
        if not (word.isdigit() or (word.isalpha() and word[1:].islower())):
            words.update((MIXED_WORD, word[:3].lower() + MIXED_WORD))
    return words - _HARMLESS


def stems_in(text: str, words: set[bytes]) -> list[str]:
    vocabulary = b" ".join(words).decode()  # usually much shorter than the text
    stems = [stem for stem in _STEMS if stem in vocabulary]
    return stems if text.isascii() else stems + [n for n in CHINESE_PASSWORDS + CHINESE_KEYS if n in text]


@lru_cache(maxsize=512)
def has_stem(name: str) -> bool:
    return bool(stems_in(name, words_in(name)))


def subject_of(args: object) -> str:
    """The part of a tool's arguments in which it may name a file."""
    parts = (
        [args[key] for key in PATH_KEYS + COMMAND_KEYS if key in args] if isinstance(args, dict) else [args]
    )
    return " ".join([str(part)[:LONGEST_COMMAND] for part in parts])
