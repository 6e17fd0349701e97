"""Read the benchmark's inputs, gold and predictions: from files to records to tasks."""
