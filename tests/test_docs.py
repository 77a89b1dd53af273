import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from taskwarden.config.settings import GeneralSettings, Settings
from tests import manual
from tests.answers.chat.test_acting import Phone
from tests.notify.chat.stand_ins import STAND_INS
from tests.notify.conftest import notifier as notifier
from tests.notify.conftest import serve as serve
from tests.source import PACKAGE
from tests.support import write_config

PAGES = sorted([*manual.ROOT.glob("*.md"), *manual.ROOT.glob("docs/*.md")])
FENCE = r"(?ms)^```(\w*)\n(.*?)^```$"


def read(page):
    return page.read_text(encoding="utf-8")


def blocks(page, *languages):
    return [body for language, body in re.findall(FENCE, read(page)) if language in languages]


def pages_with(*languages):
    pages = [page for page in PAGES if not languages or blocks(page, *languages)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pages_with("sh")
def test_shell_examples_run(page, cli, env, tmp_path):
    (folder := Path(env["HOME"], "work")).mkdir()
    # A file, since a pipe would stay open in whatever an example leaves in the background.
    with open(log := tmp_path / "log", "w") as file:
        options = {"env": env, "cwd": folder, "stdin": subprocess.DEVNULL, "stdout": file, "stderr": file}
        cli.started.append(shell := subprocess.Popen(["sh", "-exc", "".join(blocks(page, "sh"))], **options))
    assert shell.wait() == 0, read(log)
    assert "Traceback" not in read(log)


@pages_with("python")
def test_python_examples_run(page, env):
    done = subprocess.run([sys.executable, "-c", "".join(blocks(page, "python"))], env=env)
    assert done.returncode == 0


@pages_with("toml")
def test_example_settings_are_accepted(page, env):
    for block in blocks(page, "toml"):
        write_config(env, block)
        assert Settings(env).policy


@pages_with()
def test_every_command_that_is_shown_exists_with_its_options(page):
    known = {context.command_path: context.command for context in manual.commands()}
    shown = re.findall(r"`(taskwarden [^`\n]+)`", read(page))
    shown += re.findall(r"(?m)^(?:\$ )?(taskwarden .*?)\\?$", "".join(blocks(page, "bash", "console")))
    for line in shown:
        words, path = shlex.split(line.partition(" -- ")[0], comments=True)[1:], "taskwarden"
        while words and isinstance(known[path], click.Group) and re.fullmatch(r"[a-z][a-z-]*", words[0]):
            path += f" {words.pop(0)}"
            assert path in known, line
        options = {"--help", *(option for param in known[path].params for option in param.opts)}
        assert {word for word in words if re.fullmatch(r"--[a-z-]+", word)} <= options, line


@pages_with()
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(FENCE, "", read(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", read(target))
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], (
                link
            )


@pytest.mark.parametrize("name", ["CONTRIBUTING.md", "docs/architecture.md"])
def test_every_source_file_that_is_named_exists(name):
    for path in re.findall(r"`([a-z_/]+\.(?:py|sh))`", read(manual.ROOT / name)):
        assert (manual.ROOT / path).exists() or any(PACKAGE.rglob(path)), path


@pytest.mark.parametrize("name", ["README.md", "README.zh-CN.md"])
def test_the_readme_lists_every_page(name):
    text = read(manual.ROOT / name)
    assert [page.name for page in manual.ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in text] == []


@pytest.mark.parametrize(
    ("name", "language", "prompt", "you"),
    [("README.md", "en", "Migrate the orders", "<you>"), ("README.zh-CN.md", "zh", "迁移订单表", "<你>")],
    ids=["en", "zh"],
)
def test_the_readme_shows_a_real_card_and_its_answer(name, language, prompt, you, notifier, serve, env):
    phone = Phone(notifier, serve(STAND_INS["feishu"]), f'language = "{language}"', 'input_delay = "30s"')
    subprocess.run(["git", "init", "-qb", "main", project := f"{env['HOME']}/shop-api"], check=True)
    phone.session.prompt(prompt, cwd=project)
    question = phone.session.ask("make migrate", cwd=project)
    card = phone.next(30)
    asked, buttons = re.sub(r"(?<=\(main\) · ).*", "laptop", card.text), dict(card.buttons)
    phone.press(next(iter(buttons.values())))

    shown, answered = blocks(manual.ROOT / name, "text")
    *lines, button_row = shown.splitlines()
    assert [line for line in asked.splitlines() if line in lines] == lines
    assert re.findall(r"\[ (.*?) \]", button_row) == list(buttons)
    assert phone.next().text.replace("ada (user:ou_ada)", you).endswith(answered.strip())
    assert phone.answer_to(question)[0] == "allow"


def test_the_references_match_the_code():
    for path, text in manual.generated():
        assert read(path) == text, "run `make docs`"


def test_every_general_setting_is_explained_and_no_other():
    section = read(manual.ROOT / "docs/configuration.md").split("## General")[1].split("\n## ")[0]
    assert re.findall(r"(?m)^\| `(\w+)`", section) == list(GeneralSettings._fields)


@pytest.mark.parametrize("table", manual.TABLES)
def test_every_key_of_a_table_is_explained(table):
    text = "".join(read(manual.ROOT / "docs" / name) for name in manual.PAGES[table])
    keys = {key for _, values in manual.tables(table) for key in values}
    assert {key for key in keys if not re.search(rf"(?m)[`.]{key}\b|^(# )?{key} =", text)} == set()


def test_every_table_has_its_page():
    assert {name for name in manual.REGISTRY.tables() if manual.REGISTRY.table_class(name)} == set(
        manual.TABLES
    )
