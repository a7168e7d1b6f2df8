"""Several runs at once: comparing them, repeating one over seeds, and sweeping settings."""
