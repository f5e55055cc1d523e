"""Making a graph fast, and running it: rewrites, stages and blocks of rows."""
