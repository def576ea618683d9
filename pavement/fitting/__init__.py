"""What every model shares: its range, folds, baselines, scores, intervals, record and file."""
