"""Simulated producers, for `runhud demo`, the screenshots and the benchmarks. All of it is synthetic.

Start at `cast.py`. It sets going the `World`, which writes the files of each producer's module, and the `Story`.
"""
