"""Rules on recorded demonstrations."""

RECORD_AGAIN = "Record it again with the Demonstration Recorder, on the agent as it is now."
