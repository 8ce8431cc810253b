"""The three parts of Wang, Ding and Zhao's (2006) concept similarity. See docs/discovery-method.md."""
