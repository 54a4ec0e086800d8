"""`make bench`: each function `measure_*` of each file `*_bench.py` here yields figures."""
