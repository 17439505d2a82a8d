"""The loop of the Annotate page: learning in the background, proposing, and the verdicts on what is proposed."""
