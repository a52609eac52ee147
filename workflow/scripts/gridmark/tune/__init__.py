"""`gridmark tune`: searching for a library's best parameters with the engine that measures it."""
