"""One module for each stage. A stage receives the run context and returns a result object."""
