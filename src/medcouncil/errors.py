"""Errors meant for the user. Each message is one sentence with the cause and the remedy."""


class MedcouncilError(Exception):
    """Anything that the user can put right."""


class InputError(MedcouncilError):
    """A question, file, flag or setting cannot be used as given."""


class CaseTooLongError(InputError):
    """The case alone does not fit in the model's context."""


class ModelError(MedcouncilError):
    """The model cannot be reached or will serve no further call."""


class StoreError(MedcouncilError):
    """The store cannot be read or written."""


class CapError(MedcouncilError):
    """The next call would pass a cap."""


class RunCapError(CapError):
    """The next call would pass a cap on the whole run."""
