"""What all tasks share: the contract of a method, selection, saving, named features and tables."""
