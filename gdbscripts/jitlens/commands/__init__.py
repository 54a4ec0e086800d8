"""One module a `jit` command. Each subclass of `Command` here is found at start-up."""
