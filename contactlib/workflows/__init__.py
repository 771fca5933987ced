"""Methods put together: prediction, training and experiments."""
