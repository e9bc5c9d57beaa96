"""The one way from a queued message to a commit, and the policies that say who takes it next."""
