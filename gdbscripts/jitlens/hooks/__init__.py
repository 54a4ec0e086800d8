"""What acts on GDB by itself. Each module here has an `install()`, called at start-up."""
