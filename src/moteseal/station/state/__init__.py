"""How the network stands. The console, JSON, the commands and the metrics all read it here."""
