"""Keys that nothing names, known by looking random. Hashes, ids, paths and URLs look so too, and stay."""

import re
from collections.abc import Iterator

from taskwarden.text.secrets.clues import LONG
from taskwarden.text.secrets.found import Found
from taskwarden.text.secrets.values import JUDGED, is_path, is_scrambled

_SHORTEST = 20
_SHORTEST_IN_ONE_CASE = 30
_ALNUM = bytes(97 if c < 128 and chr(c).isalnum() else 32 for c in range(256))
_RUN = bytes(97 if c < 128 and (chr(c).isalnum() or chr(c) in "+/_-") else 32 for c in range(256))
# How ids, digests, public keys and images begin.
_PUBLIC = """
    toolu_ srvtoolu_ mcptoolu_ tooluse_ msg_ msgbatch_ req_ call_ fc_ rs_ resp_ chatcmpl- cmpl- gen- ses_ prt_
    run_ step_ thread_ asst_ file- file_ batch_ org- org_ proj_ user_ session_ agent_ task_ evt_ cus_ pi_ ch_
    sub_ price_ prod_ acct_ dpl_ prj_ ou_ oc_ om_ on_ omt_ cli_ img_ cid sha1- sha256- sha384- sha512- pk_
    AAAAB3Nza AAAAC3Nza AAAAE2Vj age1 iVBORw0K /9j/ R0lGOD UklGR JVBERi bafy PR_kw I_kw IC_kw R_kg _ZN
    """
_PUBLIC_STARTS = tuple(_PUBLIC.split())
# What stands before them, or before a chat's address.
_LABEL = (
    r"(?:(?:(?i:(?<![a-z])(?:u?u?ids?|sha\d*(?:sum)?|md5|h1|hash|digest|checksum|integrity|etag|nonce"
    r"|fingerprint|commit|cursor|boundary|page_?token|pub(?:lic)?[_ ]?key))|[a-z](?:Id|ID|Hash))"
    r"""(?:\\?["'])? ?[:= ] ?(?:\\?["'])?|base64,"""
    r"|\b(?:user|chat|group|channel|direct|dm|topic|thread|dingtalk|wecom|slack|discord|telegram):)$"
)
_FOLDERS = r"/[a-z_-]{3,}/[a-z_-]{3,}|^[a-z_-]{3,}/"
_ENDINGS = r"\.(?:[a-z]{1,5}|[a-z]+\.[a-z]+)(?![\w-])|@[\w-]+\."


def find(text: str) -> Iterator[Found]:
    raw = text.encode("ascii", "replace")
    alnum, runs = raw.translate(_ALNUM) + b" ", raw.translate(_RUN) + b" "
    at = 0
    while (at := alnum.find(b"a" * LONG, at)) >= 0:
        word = text[at : alnum.find(b" ", at)]
        if word.isdigit() or (word.isalpha() and word[1:].islower()):
            at += len(word)
            continue
        start, at = runs.rfind(b" ", 0, at) + 1, runs.find(b" ", at)
        if at - start < _SHORTEST:
            continue
        if text.startswith("%", max(start - 1, 0)):
            start += 2
        if not _is_random(text[start:at]):
            continue
        if public := _public_block_end(text, start):
            at = public
        elif not _is_explained(text, start, at):
            yield start, at + text.startswith("=", at) + text.startswith("==", at)


def _is_random(run: str) -> bool:
    run = re.sub(r"^[a-z]+-(?=ses_)", "", run[:JUDGED])  # a task that is named after a session
    if run.startswith(_PUBLIC_STARTS) or not run.strip("0123456789abcdefABCDEF-"):
        return False
    # What is left without the words and hexadecimal numbers that names are put together from.
    parts = [
        p for p in re.split(r"[/_-]", run) if not re.fullmatch(r"[a-z]{3,}|(?:0x)?[0-9a-fA-F]{4,}|\d+", p)
    ]
    if sum(map(len, parts)) + len(parts) <= _SHORTEST or "abcdefg" in run.lower() or "ABCDEFG" in run:
        return False
    rest = "-".join(parts)
    if rest.islower() or rest.isupper():
        longest = max(parts, key=len)
        mixed = len(re.findall(r"\d+", longest)) > 3 and sum(map(str.isdigit, longest)) < 0.42 * len(longest)
        return mixed and len(longest) >= _SHORTEST_IN_ONE_CASE and len(set(longest)) > 16
    return is_scrambled(rest) and len(set(rest)) > 12


def _is_explained(text: str, start: int, end: int) -> bool:
    """Whether it is part of a path, a URL or a name in code, or has a label that is no secret's."""
    run, before = text[start:end], text[max(start - 200, 0) : start]
    word = re.split(r"[\s\"'(<,]", before)[-1]
    if "://" in word + run[:2] or word.endswith(("\\", "~")) or re.match(_ENDINGS, text[end : end + 30]):
        return True
    if "/" in run and (is_path(run) or word.endswith(".") or re.search(_FOLDERS, run[:JUDGED])):
        return True
    if ("/" in word and word.endswith(".")) or run.startswith(("test_", "Test")):
        return True
    return text.startswith("(", end) or bool(re.search(_LABEL, before[-30:]))


def _public_block_end(text: str, start: int) -> int:
    """Where the certificate, public key or signature ends that begins here, if one does."""
    before = text[max(start - 120, 0) : start]
    if "-----BEGIN" not in before or "PRIVATE" in before or "-----END" in before.rpartition("-----BEGIN")[2]:
        return 0
    end = text.find("-----", start + _SHORTEST)
    return end if end > 0 else len(text)
