"""The package's errors and warnings."""


class Error(RuntimeError):
    """Something failed. The message has the cause and the cure."""


class KernelError(Error):
    """A kernel crashed, failed an assert or timed out. The message is its report."""


class LossWarning(RuntimeWarning):
    """A log lacks some of the records that kernels made."""


class UnroutedWarning(RuntimeWarning):
    """A framework or a kernel keeps its own printing, which gprint doesn't see."""
