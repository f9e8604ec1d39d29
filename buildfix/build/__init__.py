"""Driving a whole build, from sources to a loaded op."""
