"""What the published panels are measured against."""
