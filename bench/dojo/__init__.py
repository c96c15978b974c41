"""Replays AgentDojo through the real service, with no model. Run `make bench-dojo`."""
