"""From a box or clicks to the outline of one object, on any figure finder."""
