"""Semi-supervised solvers on arrays."""
