"""Finding out what is wrong or slow: check, doctor, bench and timing."""
