"""The SpeakEasy thesis's experiment, and what each difference between its set-up and ours does."""
