"""The hub labels that `prepare()` builds."""
