"""Errors that are meant for the user: each is shown as one message, without a traceback."""


class ScenemimeError(Exception):
    """Something the user can put right. The message says what is wrong and what to do."""


class InputError(ScenemimeError):
    """A file or setting is refused. The message names it and the cause."""


class SetupError(ScenemimeError):
    """A model, program or system library is missing. The message says how to get it."""
