from shapestudio.render.history import LearningHistory

__all__ = ["LearningHistory"]
