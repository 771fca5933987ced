"""From contacts to a 3D model."""
