"""The rules that decide whether an output gives a reference's answer."""
