# The Python package; the Makefile includes this.
