"""Our own readers, for the feeds where kloppy is too slow or loses information."""
