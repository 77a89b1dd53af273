"""A PermissionRequest as a question, and an answer as the decision that its hook prints."""

import hashlib
import json
from itertools import count

from taskwarden.agents.payload import table, tables, text
from taskwarden.agents.sessions import messages
from taskwarden.agents.sessions.hook_payload import role
from taskwarden.core.questions.question import (
    Answer,
    Choice,
    Question,
    QuestionKind,
    has_numeric_label,
    new_id,
)
from taskwarden.messages.words import Sentence, censored, joined
from taskwarden.text.clean import Json, clean, line
from taskwarden.text.secrets import mask_file_values
from taskwarden.text.showing import Shown, shown

_CHOICES, _PLAN = ("AskUserQuestion", "request_user_input"), "ExitPlanMode"
# In these tools' input, `description` is the agent's reason. In any other's it may be content.
_GIVE_REASONS = ("Bash", "PowerShell", "apply_patch")
_MOST_OPTIONS = 50


def kind_of(request: Json) -> QuestionKind:
    tool = role(request)
    if tool.endswith(_CHOICES) and not tool.startswith("mcp__"):
        return QuestionKind.CHOICE
    return QuestionKind.PLAN if tool == _PLAN else QuestionKind.PERMISSION


def digest(request: Json) -> str:
    facts = [request.get(key) for key in ("agent_id", "tool_name", "tool_input")]
    facts += filter(None, [request.get("request_id")])
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()


def question_of(request: Json, task_id: str, at: float) -> Question:
    kind, arguments = kind_of(request), table(request, "tool_input")
    question = Question(new_id(task_id, at, digest(request)), task_id, kind, "", at)
    if kind == QuestionKind.PERMISSION:
        whole = _call(request)
        return question._replace(text=whole.text, hides=whole.hides)
    if kind == QuestionKind.PLAN:
        plan = shown(text(arguments, "plan"))  # what is masked in a plan does not run
        return question._replace(
            text=plan.text or _PLAN, hides="cut" if plan.hides == "cut" or not plan.text else ""
        )
    asked = tables(arguments, "questions")[:_MOST_OPTIONS]
    listed = [tables(item, "options")[:_MOST_OPTIONS] for item in asked]
    choices = [
        Choice([clean(text(option, "label"), 500) for option in options], item.get("multiSelect") is True)
        for item, options in zip(asked, listed, strict=True)
    ]
    lines, numbers, zero = [], count(1), "0" * has_numeric_label(choices)
    for item, options, choice in zip(asked, listed, choices, strict=True):
        lines.append(joined("", (text(item, "question"), messages.SEVERAL.say() if choice.several else "")))
        said = (f"{text(option, 'label')}: {text(option, 'description')}" for option in options)
        lines += [f"{zero}{next(numbers)}. {one.removesuffix(': ')}" for one in said]
    return question._replace(text=_as_shown(joined("\n", lines)), choices=choices)


def _as_shown(text: str) -> str:
    return censored(text, _as_shown) if isinstance(text, Sentence) else shown(text).text


def _call(request: Json) -> Shown:
    tool, given = text(request, "tool_name"), request.get("tool_input")
    arguments = mask_file_values(given, None)[0]
    fields = dict(arguments) if isinstance(arguments, dict) else {"input": arguments}
    reason = str(fields.pop("description", None) or "") if role(request) in _GIVE_REASONS else ""
    body = shown("\n".join(_lines(fields)))
    tool, short = line(clean(tool, 200), 200), 0 < len(body.text) < 200 and "\n" not in body.text
    lines = [messages.PERMISSION.say(call=f"{tool}: {body.text}" if short else tool)]
    lines += [messages.REASON.say(reason=line(clean(reason, 2000), 2100))] * bool(reason)
    # The hook cuts off a payload that is huge, and then no input can be read.
    hides = "cut" if "tool_input" not in request else body.hides or ("masked" if arguments != given else "")
    return Shown(joined("\n", [*lines, "" if short else body.text.rstrip()]), hides)


def _lines(fields: Json) -> list[str]:
    """Every field is shown: the short ones first, and then the command, the content or the diff."""
    rest, last = dict(fields), []
    if isinstance(rest.get("old_string"), str) and isinstance(rest.get("new_string"), str):
        for key, sign in (("old_string", "- "), ("new_string", "+ ")):
            last += [sign + one for one in rest.pop(key).split("\n")]
    if rest.get("edits") and tables(rest, "edits") == rest["edits"]:
        last += [one for edit in rest.pop("edits") for one in ("@@", *_lines(edit))]
    if isinstance(rest.get("command"), str):
        last.append(rest.pop("command"))
    values = {key: v if isinstance(v, str) else json.dumps(v, ensure_ascii=False) for key, v in rest.items()}
    return [
        f"{key}:\n{value}" if "\n" in value else f"{key}: {value}" for key, value in values.items()
    ] + last


def picked(request: Json, answer: Answer) -> list[list[str]]:
    """For each of its questions, what was written or the agent's own labels, which ours may have masked."""
    asked = tables(table(request, "tool_input"), "questions")
    if answer.action != "choose":
        return [[answer.text]] * len(asked)
    pairs = zip(asked, answer.picks, strict=False)
    return [[text(tables(item, "options")[n], "label") for n in own] for item, own in pairs]


def chosen(request: Json, answer: Answer) -> dict[str, str]:
    pairs = zip(tables(table(request, "tool_input"), "questions"), picked(request, answer), strict=False)
    return {text(item, "question"): ", ".join(own) for item, own in pairs if any(own)}


def decision(request: Json, answer: Answer) -> Json:
    """Claude Code ignores a bare allow for a choice or a plan, and Codex takes nothing else."""
    kind, arguments = kind_of(request), table(request, "tool_input")
    if kind == QuestionKind.CHOICE and answer.action in ("choose", "write"):
        return {"behavior": "allow", "updatedInput": arguments | {"answers": chosen(request, answer)}}
    if answer.action != "allow":
        return {"behavior": "deny", "message": answer.text or messages.DENIED.say()}
    return {"behavior": "allow"} | ({"updatedInput": arguments} if kind == QuestionKind.PLAN else {})
