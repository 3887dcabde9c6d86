"""Plans, claims and executes runs, and collects their records."""
