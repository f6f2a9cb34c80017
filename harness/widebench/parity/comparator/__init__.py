"""The one comparator: whether two results agree, where they differ, and why. It never calls R."""
