"""Private infrastructure that every layer shares: arrays, cache, files, kernels and progress."""
