class CudaSupportError(ImportError):
    """A GPU was asked for."""
