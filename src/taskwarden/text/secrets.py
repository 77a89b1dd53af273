"""Finding secrets in text."""

import re

MASK = "***"

_NAME = (
    r"(?:pass(?:word|wd|phrase)|[_-](?:pwd|pass)|secret|token|credentials?|authorization|cookie"
    r"|(?:api|access|private|secret|app|auth|signing|license|encryption)[_ -]?key|密码|密钥|口令|令牌)"
)
_NAMES: tuple[str, ...] = ("passw", "passp", "_pass", "-pass")  # not "pass", which every test run prints
_NAMES += ("pwd", "secret", "token", "credential", "authorization", "cookie", "key", "密", "令")
_VALUE = r"""(?:\\"[^"\n]*\\"|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|["']?[^\s"'&,;，。；]+)"""
# A variable's name with more after the telling word, unless that says where or what the secret is.
_QUALIFIED = (
    r"(?:PASSWORD|PASSWD|SECRET|TOKEN|(?:API|ACCESS)_KEY)_"
    r"(?!(?:FILE|PATH|DIR|URL|NAME|TYPE)\b)[A-Z0-9_]{1,30}"
)
_QUALIFIED_CLUES = ("password_", "passwd_", "secret_", "token_", "_key_")
# A word also begins after a line break as JSON or a URL writes it.
_ESCAPED = r"(?<=\\[nrt])|(?<=%[0-9A-F]{2})"
_EDGE = rf"(?:(?<![A-Za-z0-9])|{_ESCAPED})"
_COLOUR = r"(?:\x1b|\\(?:u001[bB]|x1[bB]|033))\[[0-9;]{0,30}[mK]"
_TYPE = r"(?:: ?(?:optional\[str\]|final|&?(?:secret)?str(?:ing)?|bytes)(?: \| none)?)?"
# From a name to its value: `": `, `"] = `, `: str = `, ` => `.
_ASSIGN = rf"""(?:\\?["'])?\]?{_TYPE}[ \t]{{0,40}}(?:=>|:=|=(?!=)|[:：])[ \t]*+"""

# Each rule is (clues, pattern): group 1 stays and the rest of the match is masked. A pattern is compiled
# only when a clue is in the text, since compiling them all would cost a short command a tenth of its time.
_RULES: tuple[tuple[tuple[str, ...], str], ...] = (
    (("private key",), r"(?s)()-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*-----|\Z)"),
    (
        ("sk-", "k_live", "k_test"),
        _EDGE + r"()(?:sk-[A-Za-z0-9_-]{16,}|[sr]k_(?:live|test)_[A-Za-z0-9]{10,})",
    ),
    (
        ("ghp_", "gho_", "ghs_", "ghu_", "ghr_", "github_pat_", "glpat-", "xox", "hf_", "npm_", "pypi-"),
        _EDGE + r"()(?:(?:gh[posur]|hf|npm)_[A-Za-z0-9]{20,}"
        r"|(?:github_pat_|glpat-|xox[a-z]-|pypi-Ag)[A-Za-z0-9_-]{10,})",
    ),
    (
        ("akia", "asia", "aiza", "ltai", "akid"),
        _EDGE + r"()(?:A[KS]IA[A-Z0-9]{16}|AIza[A-Za-z0-9_-]{30,}|(?:LTAI|AKID)[A-Za-z0-9]{12,})",
    ),
    (("sec",), _EDGE + r"()SEC[0-9a-f]{40,}"),
    (("eyj",), rf"(?:(?<![\w-])|{_ESCAPED})()eyJ[\w-]{{8,}}+\.[\w-]{{8,}}+\.[\w-]*"),
    ((":aa",), r"(?<!\d)(\d{8,10}:)AA[\w-]{30,}"),
    (("bearer ",), r"(?i)(bearer +)(?=[a-z]*[0-9._~+/=-]|[a-z]{20})[a-z0-9._~+/=-]{8,}"),
    (("authorization",), r"""(?i)(authorization["']?\s?[:=] *["']?(?:basic|bearer|token) +)[^\s"']+"""),
    (("@",), r"(://(?:[^\s/:@]*+:|(?=[^\s/:@]{20})))[^\s/]{1,256}(?=@)"),  # or a token in the user's place
    (("@",), r"(://[^\s/:@]*+:)(?!\d+/)[^\s@]{1,256}+(?=@)"),  # a password with a slash, not a port
    (
        ("/hook/", "/services/", "/webhooks/"),
        r"(/bot/v2/hook/|slack\.com/services/|/api/webhooks/)[\w/-]{8,}",
    ),
    (("key=", "sig"), r"(?i)([?&](?:key|sig|sign|signature)=)[^\s&\"']+"),
    (("curl",), r"((?<!\S)(?:-u|--user) +[^\s:]{1,100}:)\S+"),
    (("mysql", "mariadb"), rf"(\b(?:mysql|mariadb)[a-z-]* (?:[^\n|;&]{{0,200}}? )?-p)(?![ -]){_VALUE}"),
    (
        ("sshpass", "docker login", "redis-cli"),
        r"((?:sshpass -p|docker login(?: [^\n|;&]{0,200}?)? -p|redis-cli(?: [^\n|;&]{0,200}?)? -a) *)"
        + _VALUE,
    ),
    ((" set ",), rf"(?i)(\bconfig(?:ure)? set \S{{0,100}}{_NAME} +){_VALUE}"),
    (("cookie",), r"""(?i)(cookie["']?: *["']?)[^\s"'=;]{1,100}=[^\n"']*"""),
    # Not the working folder, nor a count of tests.
    (("pwd=", "pass="), rf"(?i)(\b(?:pwd|pass)=)(?![/~$]|\d{{1,5}}\b){_VALUE}"),
    (("_key",), rf"([A-Z0-9]_KEY *= *){_VALUE}"),
    # Any other key, if its value looks like one.
    (("key",), rf"""(?i)([a-z0-9][_-]?key{_ASSIGN})(?=["']?(?=[a-z+/]{{0,99}}\d)[a-z0-9+/]{{20}}){_VALUE}"""),
    (_QUALIFIED_CLUES, rf"({_QUALIFIED} *= *)(?!\d{{1,6}}\b){_VALUE}"),
    (('"value"',), rf'(?i)("(?:name|key)": ?"[\w-]{{0,50}}{_NAME}", ?"value": ?){_VALUE}'),
    (("--pass", "-token ", "-secret ", "-key "), rf"(?i)(--[a-z-]{{0,30}}{_NAME} +)(?!-){_VALUE}"),
    (
        _NAMES,
        # "Unexpected token: }" and "token: expired" are prose, not assignments.
        rf"(?i)(?<![a-z] (?=token: [^\d\s]{{1,15}}(?:\s|$)))"
        rf"({_NAME}{_ASSIGN})(?!(?:basic|bearer|token) \*){_VALUE}",
    ),
    (("密",), r"((?:密码|密钥)[是为] *)[!-~]{4,}"),
)


def mask(text: str) -> str:
    """Replace API keys, tokens, passwords and private keys with ***."""
    bare = uncoloured(text)  # a colour code can stand before a secret, or inside it
    masked = _mask(bare)
    return text if masked == bare else masked


def _mask(text: str) -> str:
    folded = text.lower()
    for clues, pattern in _RULES:
        for clue in clues:
            if clue in folded:
                if clues is not _NAMES or "=" in text or ":" in text or "：" in text:
                    text = re.sub(pattern, _masked, text)
                break
    return text


def uncoloured(text: str) -> str:
    return re.sub(_COLOUR, "", text) if "[" in text and ("\x1b" in text or "\\" in text) else text


def names_secret(key: str) -> bool:
    """Whether a JSON key or a variable's name says that its value is a secret."""
    folded = key.lower()
    if not any(clue in folded for clue in _NAMES):
        return False
    return key.endswith("_KEY") or bool(re.search(_NAME + "$", folded) or re.search(_QUALIFIED + "$", key))


def _masked(match: re.Match[str]) -> str:
    kept = match[1]
    secret = match[0][len(kept) :]
    # Keep a value's quotes, so that masked JSON and shell lines still read as such.
    quote = next((q for q in ('\\"', '"', "'") if secret.startswith(q) and secret.endswith(q)), "")
    return f"{kept}{quote}{MASK}{quote}"
