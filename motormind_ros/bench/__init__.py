"""Benchmark suites and their statistics."""
