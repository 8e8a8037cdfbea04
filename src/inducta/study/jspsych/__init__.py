"""Run a task in jsPsych: its stimuli go out with a key, and its responses come back by it."""
