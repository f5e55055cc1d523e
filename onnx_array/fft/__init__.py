"""The standard's Fourier transform extension."""
