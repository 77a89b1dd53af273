"""Waking agents: heartbeats, choosing a route, and sending."""
