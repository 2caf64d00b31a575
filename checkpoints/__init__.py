"""What is stored: checkpoints, transcripts, locks and format versions."""
