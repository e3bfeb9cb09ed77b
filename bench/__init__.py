"""Benchmarks of tqpc beside its peers. `./dev bench --help` lists the options."""
