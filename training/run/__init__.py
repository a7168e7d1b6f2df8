"""What a run stores: its folder, checkpoints, metrics and curves."""
