"""What all the scripts share: the last line, the one line of a fatal error, and the exit codes."""

import argparse
import logging
import signal
import sys
from collections.abc import Callable

MODES = ("mock", "prompt_json")


def parser_for(description: str | None, *required: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, allow_abbrev=False)
    for flag in required:
        parser.add_argument(flag, required=True, metavar="DIR" if flag == "--outdir" else "FILE")
    return parser


def run_script(work: Callable[[], object]) -> int:
    """`work` gives the path of the main result."""
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="backslashreplace")  # a console may lack a character
    (shown := logging.StreamHandler()).setLevel(logging.WARNING)
    logging.basicConfig(format="warning: %(message)s", handlers=[shown])
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        print(work())
    except KeyboardInterrupt:
        print("stopped", file=sys.stderr)
        return 130
    except Exception as error:
        print(f"fatal: {type(error).__name__}: {' '.join(str(error).split())}", file=sys.stderr)
        return 1
    return 0
