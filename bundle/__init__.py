"""An archive that tests and measures tqpc on a GPU host. docs/gpu-bundle.md describes it.

`pack` makes the archive. Every other module runs on the host, with only Python's own library.
"""
