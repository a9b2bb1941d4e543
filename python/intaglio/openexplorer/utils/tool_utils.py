"""The logging helpers of the vendor's sample scripts."""

import functools
import logging
import os
import sys
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from intaglio._native import Error
from intaglio._values import Path, path_bytes
from intaglio.openexplorer._missing import explain_missing

__all__ = ["init_root_logger", "on_exception_exit", "report_flag_end", "report_flag_start"]

_P = ParamSpec("_P")
_R = TypeVar("_R")


def init_root_logger(
    log_name: Path, console_level: int | str = logging.INFO, file_level: int | str = logging.DEBUG
) -> None:
    """Send all logging to stderr and to `log_name` + ".log", in place of the root logger's handlers."""
    path = os.fsdecode(path_bytes(log_name, "the log's name")) + ".log"
    try:
        file = logging.FileHandler(path, encoding="utf-8")
    except OSError as error:
        raise Error(f"cannot write the log {path!r}: {error.strerror}. Give another log_name.") from error
    console = logging.StreamHandler()
    console.setLevel(console_level)
    file.setLevel(file_level)
    logging.basicConfig(
        format="%(asctime)s %(levelname)s %(message)s",
        level=logging.DEBUG,
        handlers=[console, file],
        force=True,
    )
    logging.info("the log is in %s", file.baseFilename)


def report_flag_start(report_name: str) -> None:
    """Log the line by which other scripts find the start of a result."""
    logging.info("===REPORT-START{%s}===", report_name)


def report_flag_end(report_name: str) -> None:
    logging.info("===REPORT-END{%s}===", report_name)


def on_exception_exit(func: Callable[_P, _R]) -> Callable[_P, _R]:
    """Make an exception end the program with status 255. Its traceback is logged at the level DEBUG."""

    @functools.wraps(func)
    def guarded(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        try:
            return func(*args, **kwargs)
        except Exception as error:
            logging.debug("the command failed", exc_info=True)
            logging.error("%s", str(error) or repr(error))
            sys.exit(-1)

    return guarded


__getattr__ = explain_missing(__name__)
