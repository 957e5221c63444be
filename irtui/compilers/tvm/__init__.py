"""TVM: Relax, Relay and TIR, live or from what its instruments print."""
