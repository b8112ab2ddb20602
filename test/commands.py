"""Running `weld` in this process, as a user would from a shell."""

import contextlib
import io
import json

from weld_bringup.cli import main


def weld(*arguments):
    """Exit status, standard output and standard error."""
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as error:
        status = main([str(each) for each in arguments])
    return status, out.getvalue(), error.getvalue()


def json_lines(*arguments):
    status, out, error = weld(*arguments, "--json")
    assert status == 0, error
    return [json.loads(line) for line in out.splitlines()]


def refusal(*arguments):
    """The one line that a command fails with."""
    status, out, error = weld(*arguments)
    assert (status, out, error.count("\n")) == (1, "", 1), error
    return error
