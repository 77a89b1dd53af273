"""Pages from templates. Everything is escaped, so agent text stays text."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import quote, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup
from starlette.responses import HTMLResponse

from taskwarden.core.task import handle
from taskwarden.messages.words import Sentence, worded
from taskwarden.store.stats import percent
from taskwarden.text import amounts
from taskwarden.text.clean import line, plain
from taskwarden.web import selections
from taskwarden.web.incoming import Incoming
from taskwarden.web.pages.history_lines import alert_tone
from taskwarden.web.pages.questions import options
from taskwarden.web.pages.timeline import fatal_step, step_tone
from taskwarden.web.wording import Wording, shown_condition


def _marked(text: str, query: str) -> Markup:
    if not (words := sorted(query.split(), key=len, reverse=True)):
        return Markup.escape(text)
    parts = re.split(f"({'|'.join(map(re.escape, words))})", text, flags=re.IGNORECASE)
    return _wrap_odd(parts, "mark")


def _wrap_odd(parts: list[str], tag: str) -> Markup:
    wrapper = Markup(f"<{tag}>%s</{tag}>")
    return Markup().join(wrapper % part if n % 2 else part for n, part in enumerate(parts))


@pass_context
def _for_the_reader(context: Context, value: Any) -> Any:
    """Whatever a page shows passes through here, so a sentence of ours is always in the reader's language."""
    return worded(value, context["wording"].language) if isinstance(value, Sentence) else value


def _on_text(change: Callable[..., str]) -> Callable[..., str]:
    """A filter may leave plain text of a sentence, so it gets the reader's."""
    return pass_context(lambda context, text, *more: change(_for_the_reader(context, text), *more))


templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    finalize=_for_the_reader,
    auto_reload=False,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.globals.update(
    condition=shown_condition,
    step_tone=step_tone,
    fatal_step=fatal_step,
    alert_tone=alert_tone,
    options=options,
    handle=handle,
)
templates.filters.update(
    line=_on_text(line),
    plain=_on_text(plain),
    marked=_on_text(_marked),
    commands=_on_text(lambda text: _wrap_odd(text.split("`"), "code")),
    number="{:,}".format,
    segment=lambda text: quote(text, safe=""),
    tokens=lambda count: amounts.tokens(count).removesuffix(" tokens"),
    percent=lambda share: "–" if share is None else percent(share),
)


def wording_for(incoming: Incoming) -> Wording:
    return Wording(incoming.language, incoming.warden.settings.zone, incoming.warden.now())


def render(incoming: Incoming, template: str, code: int = 200, **values: Any) -> HTMLResponse:
    request, wording = incoming.request, wording_for(incoming)

    def url(**changes: object) -> str:
        """This page's address with some values changed. None drops one."""
        query = {**request.query_params, "token": None, **changes}
        return "?" + urlencode({name: value for name, value in query.items() if value not in (None, "")})

    theme = request.cookies.get("taskwarden_theme")
    page = templates.get_template(template).render(
        values,
        code=code,
        wording=wording,
        t=wording.translate,
        url=url,
        listing=partial(selections.address, wording),
        mistake=incoming.warden.settings.mistake if code == 200 else "",
        had_token="token" in request.query_params or "authorization" in request.headers,
        signs_in=request.scope["signs_in"],
        path=request.scope["path"],
        theme=theme if theme in ("light", "dark") else "",
    )
    return HTMLResponse(page.encode(errors="replace"), code)
