"""The texts that `setup` gives to agents. The Chinese of NAME.md lies beside it, as NAME.zh.md."""

from pathlib import Path

from taskwarden.messages.words import Language


def originals(folder: Path) -> list[Path]:
    """Each file in `folder` and below it that is no translation."""
    return sorted(path for path in folder.rglob("*") if path.is_file() and ".zh" not in path.suffixes)


def read(original: Path, language: Language) -> str:
    translation = original.with_suffix(f".{language}{original.suffix}")
    return (translation if translation.exists() else original).read_text(encoding="utf-8")
