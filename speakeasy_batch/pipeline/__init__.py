"""From entries to a bank: plan, worker and driver."""
