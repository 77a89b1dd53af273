"""What must be right before anything is printed: the encoding and the language."""

import codecs
import io
import os
import sys


def mend_encoding() -> None:
    """ASCII means that nobody has chosen, so it is taken for UTF-8. Any other encoding stays."""
    if sys.getfilesystemencoding() == "ascii" and "utf8" not in sys._xoptions:
        # Arguments, paths and the words of each command that we start go through it, and it is fixed at
        # start-up. An option, unlike a variable, is not passed on to those commands.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            is_ascii = codecs.lookup(stream.encoding).name == "ascii"
            stream.reconfigure(encoding="utf-8" if is_ascii else None, errors="replace")


def choose_language() -> None:
    # A hook that succeeds says nothing, and need not pay for these.
    from taskwarden.config.language import language_at_start
    from taskwarden.messages.words import set_language

    set_language(language_at_start())
