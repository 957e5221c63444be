"""The command line: one command per file. `main` loads only the one that is asked for."""
