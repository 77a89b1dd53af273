"""A person's answer, as a change to the task's file. A command, a chat, a page or a file gives it."""

import re
import shlex
import unicodedata
from pathlib import Path

from taskwarden.core.errors import Refusal
from taskwarden.core.questions.question import Answer, Question
from taskwarden.messages.words import joined, say
from taskwarden.team.attempts import evidence
from taskwarden.team.attempts.worktrees import remove_finished, worktrees_of
from taskwarden.team.checkout import Checkout
from taskwarden.team.people import notices, question_files, questions
from taskwarden.team.people.question_files import QuestionFile
from taskwarden.team.people.wording import Concern, standstill
from taskwarden.team.queue import fields
from taskwarden.team.queue.board import Board
from taskwarden.team.queue.card import PERSON, Card
from taskwarden.team.queue.draft import NOTE_LIMIT, Draft
from taskwarden.team.queue.fields import CardStatus
from taskwarden.team.queue.labels import label
from taskwarden.text.clean import clean
from taskwarden.warden import Warden

# Each must be the whole answer: "通过，但标题要改" asks for more work.
_YES = re.compile(
    r"(?:(?:审核|已)?通过|同意|验收|接受|批准|已?确认|可以|好的?|没问题|行"
    r"|accept(?:ed)?|approved?|ok(?:ay)?|yes|lgtm|1)+(?:了|吧|谢谢|thanks)*"
)
# Not a bare 取消, which may be the very choice that the agent asked about.
_CANCEL = re.compile(r"取消(?:这个|此|该)?任务|任务取消|cancel(?:the|this)?task")


def decide(warden: Warden, question: Question, given: Answer) -> None:
    """For an answer to the stored question, whose one option is to accept."""
    checkout = Checkout(Path(question.checkout), warden)
    _catch_up(checkout)
    if not questions.is_current(question, card := checkout.board().get(question.task_id)):
        raise _moved_on(card)
    if given.action == "choose":
        _accept(checkout, card.id, by=given.by)
    else:
        _answer(checkout, card.id, given.text, given.by)


def answer(checkout: Checkout, task_id: str, text: str, by: str) -> Card:
    """It reopens the task and goes into its next prompt, unless it accepts a review or cancels the task."""
    _require_same_question(checkout, task_id)
    return _answer(checkout, task_id, text, by)


def accept(checkout: Checkout, task_id: str, note: str = "", *, by: str = "", as_is: bool = False) -> Card:
    """Push what its agent left in a worktree, and settle the review. `as_is` settles it with work missing."""
    _require_same_question(checkout, task_id)
    return _accept(checkout, task_id, note, by=by, as_is=as_is)


def _catch_up(checkout: Checkout) -> None:
    """An answer that someone has pushed came first."""
    checkout.refresh()
    take_written_answers(checkout)


def _require_same_question(checkout: Checkout, task_id: str) -> None:
    seen = checkout.board().find(task_id)
    _catch_up(checkout)
    card = checkout.board().get(task_id)
    if seen and 0 < seen.question_number < card.question_number:
        asked = fields.text(card.question.get("note"))
        raise Refusal(
            say("Task {id} has moved on, and now asks: {question}", id=card.id, question=clean(asked, 500))
        )


def _answer(checkout: Checkout, task_id: str, text: str, by: str, file: QuestionFile | None = None) -> Card:
    if not (text := text.strip()):
        raise Refusal(say("The answer is empty"))
    if len(text) > NOTE_LIMIT:
        raise Refusal(
            say("An answer holds at most {n} characters: put the rest in a file, and name that", n=NOTE_LIMIT)
        )
    bare = re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).casefold())
    agrees = (_YES.fullmatch(bare) and not re.search("[?？]", text)) or (file and not file.page.answer)
    if agrees and checkout.board().get(task_id).status == CardStatus.NEEDS_REVIEW:
        return _accept(checkout, task_id, text, by=by)

    def edit(draft: Draft, board: Board) -> None:
        card = draft.original
        # A file's answer that comes second is still kept for the agent.
        if not (question_files.waits(card) or (file and card.is_open)):
            raise _moved_on(card)
        asked = standstill(card)
        details = {"note": text, "decided_by": by, "question": asked and clean(asked[1], 500)}
        if _CANCEL.fullmatch(bare):
            draft.set_status(CardStatus.CANCELLED)
            draft.log("cancelled", **details)
        elif asked or (question_files.waits(card) and not card.audit_log.claims):
            draft.reopen(**details)
        else:
            draft.log("answered", **details)
        # In one commit, or it could be taken again for the task's next question.
        draft.others += question_files.archiving(checkout, _its_files(checkout, board, card))

    decided = checkout.amend(task_id, edit, by=PERSON)
    assert decided
    questions.archive_settled(checkout)
    return decided


def _its_files(checkout: Checkout, board: Board, card: Card) -> list[QuestionFile]:
    files = question_files.open_questions(checkout.folders, board)
    dirty = checkout.repo.dirty()
    own = (one for one in files if one.card is card and not (one.is_stale and one.said))
    return [one for one in own if checkout.committer.prefix + one.path not in dirty]


def _keep_late_answer(checkout: Checkout, card: Card, file: QuestionFile) -> None:
    """The agent reads it beside the question that it was given to. It decides nothing."""

    def edit(draft: Draft, board: Board) -> None:
        asked = [fields.text(one.get("note")) for one in draft.original.questions]
        earlier = clean(asked[file.page.number - 1], 500)
        draft.log("answered", note=file.said, decided_by=_author(checkout, file), question=earlier)
        draft.others += question_files.archiving(checkout, [file])

    checkout.amend(card.id, edit, by=PERSON)


def _accept(checkout: Checkout, task_id: str, note: str = "", *, by: str, as_is: bool = False) -> Card:
    card = checkout.board().get(task_id)
    for worktree in worktrees_of(checkout, card) if card.status == CardStatus.NEEDS_REVIEW else ():
        if not as_is and worktree.unpushed():
            worktree.push(card.summary or card.title)

    def change(draft: Draft, board: Board) -> None:
        card = draft.original
        unverified = card.status == CardStatus.COMPLETED and not board.is_trusted(card)
        if card.status != CardStatus.NEEDS_REVIEW and not unverified:
            raise Refusal(
                say(
                    "Task {id} is {status}: only one that needs review can be accepted",
                    id=card.id,
                    status=label(card.status),
                )
            )
        if (missing := evidence.still_missing(checkout, card)) and not as_is:
            ways = say(
                "Push the work, send the task back, or settle for what is there: {command}",
                command=f"taskwarden team accept {shlex.quote(card.id)} --as-is",
            )
            raise Refusal(joined(". ", (missing, ways)))
        outcome = (
            card.outcome if card.outcome in ("partial", "skipped") else "partial" if missing else "success"
        )
        draft.set_status(CardStatus.COMPLETED)
        draft.set_result(status=outcome, error=missing or None)
        draft.log("accepted", note=note, decided_by=by)
        notices.add_notice(
            checkout,
            draft,
            Concern.COMPLETED,
            joined(". ", (card.summary or note, missing or evidence.ignored(checkout, card))),
        )

    accepted = checkout.amend(task_id, change, by=PERSON)
    assert accepted
    notices.send(checkout, [accepted])
    questions.archive_settled(checkout)
    remove_finished(checkout, checkout.board())
    return accepted


def take_written_answers(checkout: Checkout) -> None:
    """What people have written into question files, and committed."""
    board = checkout.board()
    files = question_files.open_questions(checkout.folders, board)
    asked = {file.card.key for file in files if file.card}
    stopped = (card for card in board.cards.values() if card.key not in asked and standstill(card))
    files += filter(None, (question_files.answered_and_moved(checkout, board, card) for card in stopped))
    for file in files:
        if file.unreadable:
            notices.tell_of_trouble(checkout, file.unreadable, file.unreadable)
        card = file.card
        due = card and file.said and (card.is_open or question_files.waits(card))
        if card and due and not question_files.why_not_taken(checkout, file):
            with notices.confined(checkout, card, file.path):
                if file.is_stale:
                    _keep_late_answer(checkout, card, file)
                else:
                    _answer(checkout, card.id, file.said, _author(checkout, file), file)


def _author(checkout: Checkout, file: QuestionFile) -> str:
    return checkout.repo.run("log", "-1", "--format=%an", "--", checkout.committer.prefix + file.path)


def _moved_on(card: Card) -> Refusal:
    return Refusal(
        say("task {id} is {status}, and waits for no decision", id=card.id, status=label(card.status))
    )
