"""What the deep methods share: one trainer, their networks and their augmentations."""
