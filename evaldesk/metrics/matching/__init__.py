"""The rules that decide whether an output gives a reference's answer. `answers.match_answer` is the way in."""
