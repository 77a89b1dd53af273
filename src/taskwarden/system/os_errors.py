"""What the operating system refuses, as sentences that can be translated."""

import errno

from taskwarden.core.errors import described
from taskwarden.messages.words import Words, joined, say

_REASONS = {
    errno.ENOENT: Words("No such file or directory"),
    errno.EACCES: Words("Permission denied"),
    errno.EPERM: Words("Operation not permitted"),
    errno.EEXIST: Words("File exists"),
    errno.EISDIR: Words("Is a directory"),
    errno.ENOTDIR: Words("Not a directory"),
    errno.ENOTEMPTY: Words("Directory not empty"),
    errno.ENOSPC: Words("No space left on device"),
    errno.EDQUOT: Words("Disk quota exceeded"),
    errno.EROFS: Words("Read-only file system"),
    errno.ENAMETOOLONG: Words("File name too long"),
    errno.ELOOP: Words("Too many levels of symbolic links"),
    errno.EMFILE: Words("Too many open files"),
    errno.EFBIG: Words("File too large"),
    errno.EIO: Words("Input/output error"),
    errno.ENOMEM: Words("Cannot allocate memory"),
    errno.ENOEXEC: Words("Exec format error"),
    errno.EADDRINUSE: Words("Address already in use"),
    errno.EADDRNOTAVAIL: Words("Cannot assign requested address"),
    errno.ECONNREFUSED: Words("Connection refused"),
    errno.ETIMEDOUT: Words("Connection timed out"),
    errno.ENETUNREACH: Words("Network is unreachable"),
}


def reason(error: Exception) -> str:
    """For a sentence that names the file itself."""
    if not isinstance(error, OSError):
        return str(error)
    words = _REASONS.get(error.errno or 0)
    return words.say() if words else error.strerror or str(error)


def explained(error: Exception) -> str:
    """Any error, with the file that it is about."""
    if isinstance(error, UnicodeEncodeError) and error.encoding != "utf-8":  # a path, or a command's word
        return say(
            "This locale ({encoding}) cannot spell {text!r}; use a UTF-8 locale, or set PYTHONUTF8=1",
            encoding=error.encoding,
            text=error.object[error.start : error.end],
        )
    if not isinstance(error, OSError):
        return described(error)
    return joined(": ", [str(error.filename or ""), reason(error)])
