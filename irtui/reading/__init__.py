"""What every reader shares: text, archives, splitting a log, and the history of a unit."""
