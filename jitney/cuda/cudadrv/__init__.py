"""Where libraries look for the errors of a missing GPU."""
