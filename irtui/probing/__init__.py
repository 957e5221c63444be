"""What every probe shares. It runs in the user's process: standard library only, on Python 3.9.

There the package is loaded as `_irtui`, so that it cannot meet an irtui that the script imports
itself. Imports within probes are therefore relative.
"""
