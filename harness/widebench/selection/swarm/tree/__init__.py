"""An unpruned Gini tree, built to be grown on thousands of column subsets of one training set."""

from widebench.selection.swarm.tree.subset_tree import SubsetTree

__all__ = ["SubsetTree"]
