"""Stand-ins for what a language model does itself: picking out the city, and declining off-topic requests."""
