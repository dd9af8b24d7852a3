"""Naive Bayes and tree-augmented naive Bayes (TAN): structures, counts and discriminative training."""
