"""The errors that users can cause or act on. HTTP, DICOM and the CLI each translate them once."""


class SonopinionError(Exception):
    """An error whose message is written for the user and names the cause."""


class InvalidInputError(SonopinionError):
    """A file, box, table or field can't be used as it is."""


class TooLargeError(InvalidInputError):
    """Input is past a stated limit."""


class UnauthenticatedError(SonopinionError):
    """The caller has no valid login or token."""


class ForbiddenError(SonopinionError):
    """The caller's role doesn't allow this."""


class NotFoundError(SonopinionError):
    """The thing named doesn't exist."""


class ConflictError(SonopinionError):
    """The request contradicts what is already stored."""


class UnavailableError(SonopinionError):
    """The service can't do this now; the same request may succeed later."""


class BundleError(SonopinionError):
    """A model bundle or its pretrained backbones are missing, damaged or of an unknown format."""
