"""The nine functions of R's HCsnip. Matrices are features × samples."""
