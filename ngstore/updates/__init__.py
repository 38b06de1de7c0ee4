"""Changing a store. An import goes through staging, plan, guards and apply, in that order."""
