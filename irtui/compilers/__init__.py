"""One folder per compiler. Probes import this package too, so it must stay empty."""
