"""The errors that a user can act on. The command line shows these as one message, with no traceback."""


class GhostError(Exception):
    """Root of every error that names its cause."""


class InputError(GhostError, ValueError):
    """A file, table or setting that cannot be used as it is."""


class ArtifactError(GhostError):
    """A model folder that is missing, altered or of a newer format."""
