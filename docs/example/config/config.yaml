suite: example
