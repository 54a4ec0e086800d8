"""What the tests, benchmarks and acceptance checks share."""
