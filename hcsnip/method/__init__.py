"""The method over plain, already checked arrays."""
