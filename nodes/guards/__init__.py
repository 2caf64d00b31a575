"""One guard to a file, each a function of plain values. The nodes put them in order."""
