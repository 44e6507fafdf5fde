"""The parts of make_testdata.py."""
