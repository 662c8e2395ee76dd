"""What every kind of background thought shares."""
