"""Small tools that every layer shares: argument checks, type names, locks, a progress bar and number formats."""
