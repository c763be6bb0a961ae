"""The sections that reports share. Each is one function, which returns a `Section`."""
