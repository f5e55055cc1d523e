"""Running exported models on other runtimes."""
