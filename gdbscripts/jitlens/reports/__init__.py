"""One module for each subcommand of the launcher that needs no interaction: see `batch`."""
