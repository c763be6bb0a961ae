"""What a fitted model is, how it assigns a patient, and its file. Nothing here learns."""
