"""Whether a reply ends by asking the person something."""

import re

_BLOCK, _INLINE = r"(?s)```.*?(?:```|$)", r"`[^`\n]*`|https?://\S+"
_QUOTED = r'"[^"\n]{0,200}"|“[^”\n]{0,200}”|「[^」\n]{0,200}」'
# What may follow a question and still belong to it: its options, or a rule.
_ITEM = r"\s*(?:[-*•+|]|\**[（(]?(?:\d{1,2}|[A-Fa-f])[.)、）:：]|\**(?:Option|方案|选项))"
_SENTENCE = r"[^.!?。！？\n]*(?:[.!?。！？]+|$)"
_MARKED = r"\w[^?？]*[?？]"
# These speak to the reader, and so are no rhetorical question.
_ADDRESSED = r"(?i)\b(?:i|me|we|you|your|ok(?:ay)?|proceed|which)\b|[你您我吗]|还是|是否|要不要"
_REQUEST = (
    r"(?i)[吗嘛][。!！]*$|^\W*(?:你|您)?(?:是否|要不要|需不需要)"
    r"|请(?:你|您)?(?:确认|选择|决定|告诉我|告知|回复|指示|提供)|等(?:待)?(?:你|您)的?(?:确认|决定|回复)"
    r"|\bplease (?:confirm|choose|pick|advise|clarify|decide|tell me|provide)\b"
    r"|\b(?:let me know|tell me) (?:which|whether|how you|what you)\b"
    r"|\b(?:waiting for|i need) your (?:go-ahead|approval|confirmation|decision|answer)"
)
# These close a conversation, and wait for nothing.
_COURTESY = (
    r"(?i)^\W*(?:is there |do you need |need )?anything else|(?:how|what) (?:else )?can i (?:help|do|assist)"
    r"|any (?:other|more|further) questions|what would you like (?:me )?to (?:work on|do) today"
    r"|还有(?:什么|其他|其它|别的)(?:需要|问题|可以|我能|事|疑问)|有什么(?:可以|我能|需要).{0,4}帮"
    r"|(?:如|如果|若)(?:你|您)?(?:还)?(?:有|需要?).{0,30}(?:告诉我|告知)"
)
_TAIL = 4000
# An afterthought, such as "I recommend A", is no longer than this.
_AFTERTHOUGHT = 200


def ends_with_question(reply: str) -> bool:
    """At its end, or before no more than options, code or an afterthought."""
    prose = re.sub(f"{_INLINE}|{_QUOTED}", "x", re.sub(_BLOCK, "", reply[-25 * _TAIL :])[-_TAIL:])
    after = 0  # the characters of other prose that follow
    for paragraph in reversed(re.split(r"\n\s*\n", prose.strip())):
        # A mark inside a word, as in a?.b, ends no sentence.
        flat, is_list = re.sub(r"[.?](?=[A-Za-z0-9.=&\[])", "", paragraph), re.match(_ITEM, paragraph)
        for sentence in reversed(re.findall(_SENTENCE, flat, re.MULTILINE)):
            if _asks(sentence[-300:], last=not after):
                return True
            after += 0 if is_list or re.match(_ITEM, sentence) else len(sentence.strip("* \n"))
        if after > _AFTERTHOUGHT:
            return False
    return False


def _asks(sentence: str, *, last: bool) -> bool:
    marked = re.search(_MARKED, sentence) and (last or re.search(_ADDRESSED, sentence))
    return bool(marked or re.search(_REQUEST, sentence)) and not re.search(_COURTESY, sentence)
