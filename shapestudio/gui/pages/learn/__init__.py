"""The Learn page: every stage of learning, live and afterwards."""
