"""The errors that users see. Each carries the exit status that the command line gives it."""


class TestbedError(Exception):
    """A failure with a message that is complete without a traceback."""

    __test__ = False  # its name would make pytest collect it
    exit_status = 3


class InputError(TestbedError):
    """A scenario, file or option is wrong, and nothing ran."""

    exit_status = 2


class SetupError(TestbedError):
    """A tool is missing or a build failed, and nothing ran."""

    exit_status = 2


class RunError(TestbedError):
    """The run broke after it had started."""


class UnknownNameError(InputError, KeyError):
    """A script asked a mesh for a node or a figure that it does not have."""

    __str__ = InputError.__str__  # a KeyError would quote the message


class Timeout(TestbedError):
    """A wait ran out. The mesh has run until then, and can go on."""


class CommandError(TestbedError):
    """A node did not carry out a console command. The mesh can go on.

    Attributes:
        answer: The lines with which the node refused it; none if it could not be asked.
    """

    def __init__(self, message: str, answer: list[str] | None = None) -> None:
        super().__init__(message)
        self.answer = answer or []
