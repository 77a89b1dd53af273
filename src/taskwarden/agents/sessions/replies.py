"""What a person's prompt, and the reply that ends a turn, mean for telling that person."""

from taskwarden.agents.sessions import messages
from taskwarden.agents.sessions.session import Session, SessionLink
from taskwarden.core.events import Amend
from taskwarden.core.questions.question import Question, QuestionKind, new_id
from taskwarden.core.questions.rules import TurnOver
from taskwarden.store.questions import presence
from taskwarden.system.projects import place_in
from taskwarden.text.asking import ends_with_question
from taskwarden.text.clean import clean
from taskwarden.text.showing import MAX_CHARS
from taskwarden.wake.names import TmuxLink


def note_prompt(session: Session) -> None:
    """One that we typed for someone on the phone, or that a program gave, shows nobody at the desk."""
    task, relayed = session.task, session.memory.relayed
    session.memory.unanswered = session.memory.relayed = False
    if not (relayed or session.headless or task.parent_id or task.answered_away == "reply"):
        presence.saw(db := session.ledger.db, session.at, session.ledger.outbox.now())
        if presence.read(db).forgot_to_come_back(session.at):
            presence.change(db, away_until=0)


def note_place(session: Session, folder: str) -> None:
    """An agent changes branches as it works."""
    task = session.task
    place = place_in(folder or task.links.get(SessionLink.CWD, "")) | {
        "pane": task.links.get(TmuxLink.PANE, "")
    }
    if any(task.place.get(key, "") != value for key, value in place.items()):
        session.tell(Amend(task.id, session.at, place=place))


def offer(session: Session, reply: str) -> None:
    """Unless another agent, or a command around it, is there to read the reply."""
    task, agent, headless = session.task, session.agent, session.headless or session.memory.one_shot
    if task.parent_id or session.memory.dialogs or (headless and session.memory.guest):
        return
    reachable = agent.resumes if headless else agent.queues_replies or TmuxLink.PANE in task.links
    question = Question(
        new_id(task.id, session.at, "reply"),
        task.id,
        QuestionKind.REPLY,
        clean(reply, MAX_CHARS) or messages.NO_REPLY.say(),
        session.at,
        optional=not ends_with_question(reply),
        no_route=not reachable,
    )
    session.tell(TurnOver(task.id, session.at, question, headless))
