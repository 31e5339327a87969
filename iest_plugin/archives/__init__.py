"""The archive format, its writer and its guarded reader."""
