"""What only the embedded model reads. A language model is sent none of it."""
