"""Pictures of maps and structures."""
