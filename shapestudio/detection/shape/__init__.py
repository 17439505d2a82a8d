"""The shape model of Ferrari, Jurie and Schmid."""
