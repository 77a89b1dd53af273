"""Whether a reply ends by asking the person something."""

import re

_CODE = r"(?s)```.*?(?:```|$)|`[^`\n]*`|https?://\S+"
_QUOTED = r'"[^"\n]{0,200}"|“[^”\n]{0,200}”|「[^」\n]{0,200}」'
_ITEM = r"\s*(?:[-*•+|]|\**[（(]?(?:\d{1,2}|[A-Fa-f])[.)、）:：]|\**(?:Option|方案|选项))"
_SENTENCE = r"[^.!?。！？\n]*(?:[.!?。！？]+|$)"
_ASKS = (
    r"(?i)\w[^?？]*(?:\?|？)|[吗嘛][。!！]*$|^\W*(?:你|您)?(?:是否|要不要|需不需要)"
    r"|请(?:你|您)?(?:确认|选择|决定|告诉我|告知|回复|指示|提供)|等(?:待)?(?:你|您)的?(?:确认|决定|回复)"
    r"|\bplease (?:confirm|choose|pick|advise|clarify|decide|tell me|provide)\b"
    r"|\b(?:let me know|tell me) (?:which|whether|how you|what you)\b"
    r"|\b(?:waiting for|i need) your (?:go-ahead|approval|confirmation|decision|answer)"
)
# These close a conversation, and wait for nothing.
_COURTESY = (
    r"(?i)anything else|(?:how|what) (?:else )?can i (?:help|do|assist)|any (?:other|more|further) questions"
    r"|what would you like (?:me )?to (?:work on|do) today|还有(?:什么|其他|其它|别的)"
    r"|有什么(?:可以|我能|需要).{0,4}帮|如(?:果)?(?:有|还有|需)|若有"
)
_TAIL = 4000


def ends_with_question(reply: str) -> bool:
    """In its last paragraph, or just before the list of options that it ends with."""
    prose = re.sub(_QUOTED, "x", re.sub(_CODE, "x", reply[-25 * _TAIL :])[-_TAIL:])
    for paragraph in reversed(re.split(r"\n\s*\n", prose.strip())):
        # A mark inside a word, as in a?.b, ends no sentence.
        sentences = re.findall(_SENTENCE, re.sub(r"[.?](?=[A-Za-z0-9.=&\[])", "", paragraph), re.MULTILINE)
        if any(re.search(_ASKS, one[-300:]) and not re.search(_COURTESY, one) for one in sentences):
            return True
        if not re.match(_ITEM, paragraph):
            return False
    return False
