"""What must exist before a case can be measured: environments, and exported and converted models."""
