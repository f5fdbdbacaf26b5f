"""Simulated producers, for `runhud demo`, the screenshots and the benchmarks. All of it is synthetic."""
